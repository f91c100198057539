package dev.tilewright.compiler.plan;

import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/**
 * A convolution plan in words and numbers. Dimensions are named as the user knows them, before any
 * swap.
 */
record ConvPlanText(ConvPlan plan) {

  String summary() {
    ConvModel model = plan.model();
    StringJoiner parts = new StringJoiner(" × ").setEmptyValue("not split");
    for (int dimension = 0; dimension < model.dimensions(); dimension++) {
      if (plan.split(dimension) > 1) {
        parts.add(name(dimension) + " " + plan.split(dimension));
      }
    }
    int loops = model.serial().iterations();
    return model.method().label()
        + " on "
        + plan.tiles()
        + (plan.tiles() == 1 ? " tile: " : " tiles: ")
        + parts
        + (loops > 1 ? ", in " + loops + " serial steps" : "");
  }

  List<String> details() {
    ConvModel model = plan.model();
    ConvForm form = model.form();
    List<String> lines = new ArrayList<>();
    lines.add(
        "Multiplies %s operands into %s partial sums with the %s vertex."
            .formatted(
                form.shape().operands().name().toLowerCase(Locale.ROOT),
                form.shape().partials().name().toLowerCase(Locale.ROOT),
                model.method().label()));
    if (form.duplicatesInput()) {
      int axes = form.expandedAxes().size();
      lines.add(
          "The kernel is unrolled into channels along "
              + (axes == 1 ? "one axis" : axes + " axes")
              + " (im2col).");
    }
    if (form.transposesResult()) {
      lines.add("The operands change roles to suit the matrix unit, and the result is regrouped.");
    }
    if (form.mergedGroups() > 1) {
      lines.add("Every " + form.mergedGroups() + " groups are merged to fill the matrix unit.");
    }
    lines.add("The busiest tile has " + busiestShare() + ".");
    if (plan.depth() > 1) {
      lines.add("Each result is the sum of partial sums from " + plan.depth() + " tiles.");
    }
    ConvModel.Serial serial = model.serial();
    if (serial.iterations() > 1) {
      String axis = name(serial.outChannels() > 1 ? model.outChannels() : model.inChannels());
      lines.add("To save memory it loops " + serial.iterations() + " times over the " + axis + ".");
    }
    return lines;
  }

  private String busiestShare() {
    ConvModel model = plan.model();
    StringJoiner parts = new StringJoiner(", ").setEmptyValue("a single product");
    for (int dimension = 0; dimension < model.dimensions(); dimension++) {
      long extent = model.extent(dimension);
      if (extent > 1) {
        long size = Math.min(extent, model.largestPart(dimension, plan.split(dimension)));
        parts.add(Units.exact(size) + " of " + Units.exact(extent) + " " + name(dimension));
      }
    }
    return parts.toString();
  }

  String name(int dimension) {
    ConvModel model = plan.model();
    boolean matmul = model.form().original().axes().isEmpty();
    if (dimension == ConvModel.GROUPS) {
      return "groups";
    }
    if (dimension == model.inChannels()) {
      return matmul ? "inner terms" : "input channels";
    }
    if (dimension == ConvModel.BATCH || dimension == model.outChannels()) {
      boolean left = (dimension == ConvModel.BATCH) != model.form().swapped();
      return matmul
          ? (left ? "rows" : TileMapping.Axis.COLUMNS)
          : (left ? "positions" : "output channels");
    }
    boolean kernel = dimension > model.outChannels();
    int axis = dimension - (kernel ? model.outChannels() + 1 : ConvModel.FIRST_AXIS);
    return (kernel ? "kernel taps " : "outputs ") + "along axis " + axis;
  }

  PlanLayout layout() {
    ConvModel model = plan.model();
    List<PlanLayout.Split> splits = new ArrayList<>();
    for (int dimension = 0; dimension < model.dimensions(); dimension++) {
      int loops =
          dimension == model.outChannels()
              ? model.serial().outChannels()
              : dimension == model.inChannels() ? model.serial().inChannels() : 1;
      long extent = model.extent(dimension);
      long whole =
          dimension == model.outChannels()
              ? model.form().shape().outChannels()
              : dimension == model.inChannels() ? model.form().shape().inChannels() : extent;
      if (whole > 1) {
        int parts = plan.split(dimension);
        splits.add(
            new PlanLayout.Split(
                name(dimension),
                side(dimension),
                whole,
                parts,
                Math.min(extent, model.largestPart(dimension, parts)),
                loops));
      }
    }
    splits.sort(Comparator.comparing(PlanLayout.Split::side));
    int bytes = model.form().shape().operands().bytes();
    return model.form().original().axes().isEmpty()
        ? new PlanLayout("left", "right", "result", bytes, splits)
        : new PlanLayout("input", "weights", "output", bytes, splits);
  }

  private PlanLayout.Side side(int dimension) {
    ConvModel model = plan.model();
    if (dimension == ConvModel.GROUPS) {
      return PlanLayout.Side.GROUPS;
    }
    if (dimension == model.inChannels() || dimension > model.outChannels()) {
      return PlanLayout.Side.INNER;
    }
    return (dimension == model.outChannels()) == model.form().swapped()
        ? PlanLayout.Side.ROWS
        : PlanLayout.Side.COLUMNS;
  }
}
