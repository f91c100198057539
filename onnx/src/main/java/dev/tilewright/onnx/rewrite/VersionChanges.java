package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * Carries one standard node across the versions at which its operator changed form or meaning.
 * Attributes and types that were merely added are left to {@link OpsetConverter}.
 */
final class VersionChanges extends CarriedNode {
  VersionChanges(Node node, int from, int to, NodeWriter out, Consumer<Node> add) {
    super(node, from, to, out, add);
  }

  /** The node in its new form; none if the helpers that were added do its work. */
  Optional<Node> apply() {
    if (down(11)) {
      countAxesFromTheFront();
    }
    switch (node.opType()) {
      case "Softmax", "LogSoftmax", "Hardmax" -> {
        return up(13) || down(13) ? softmax() : Optional.of(node);
      }
      case "Shape" -> {
        if (down(15) && (attributes().getLong("start", 0) != 0 || attributes().has("end"))) {
          String whole = helper("Shape", Attributes.EMPTY, node.input(0));
          return finish(
              "Slice",
              Attributes.EMPTY,
              whole,
              out.longs(attributes().getLong("start", 0)),
              out.longs(attributes().getLong("end", Integer.MAX_VALUE)));
        }
      }
      case "GreaterOrEqual", "LessOrEqual" -> {
        if (down(12)) {
          String strictly =
              helper(
                  node.opType().replace("OrEqual", ""),
                  Attributes.EMPTY,
                  node.input(0),
                  node.input(1));
          return finish(
              "Or",
              Attributes.EMPTY,
              strictly,
              helper("Equal", Attributes.EMPTY, node.input(0), node.input(1)));
        }
      }
      case "CastLike" -> {
        if (down(15)) {
          return finish(
              "Cast",
              attributes().withoutAnnotations().with("to", type(1).onnxCode()),
              node.input(0));
        }
      }
      default -> changeInPlace();
    }
    return Optional.of(node);
  }

  private void changeInPlace() {
    switch (node.opType()) {
      case "Squeeze", "Unsqueeze" -> moveInts(13, "axes", 1);
      case "Split" -> split();
      case "Slice" -> slice();
      case "Clip" -> {
        moveReal(11, "min", 1, () -> type(0));
        moveReal(11, "max", 2, () -> type(0));
      }
      case "Pad" -> {
        refuseValue(19, "mode", "wrap");
        moveInts(11, "pads", 1);
        moveReal(11, "value", 2, () -> type(0));
      }
      case "Dropout" -> dropout();
      case "TopK" -> moveInt(10, "k", 1, Shape.of(1));
      case "DFT" -> {
        if (up(20) || (down(20) && node.input(2).isEmpty())) {
          set(attributes().with("axis", attributes().getLong("axis", up(20) ? 1 : -2)));
        }
        moveInt(20, "axis", 2, Shape.SCALAR);
      }
      case "Upsample", "Resize" -> resize();
      case "Scatter", "ScatterElements", "ScatterND" -> {
        refuseValue(18, "reduction", "max");
        refuseValue(18, "reduction", "min");
        if (!node.is("ScatterND")) {
          rename(to >= 11 ? "ScatterElements" : "Scatter");
        }
      }
      case "Gemm" -> {
        if (down(11) && node.input(2).isEmpty()) {
          setInput(2, out.constant(NdArray.scalar(type(0), 0)));
        }
      }
      case "Reshape" -> reshape();
      case "Constant" -> {
        if (down(12) || down(11)) {
          Constants.of(node)
              .ifPresent(
                  value ->
                      set(node.annotations().only().with("value", new Attribute.Tensor(value))));
        }
      }
      case "RoiAlign" -> roiAlign();
      case "GridSample" -> gridSample();
      case "QuantizeLinear", "DequantizeLinear" -> {
        if (down(13)) {
          require(
              out.value(node.input(1)).info().filter(info -> info.elements() == 1).isPresent(),
              "a scale for each channel needs opset 13");
          set(attributes().without("axis"));
        }
      }
      case "BatchNormalization" ->
          require(
              !(up(14) || down(14)) || node.outputs().size() == 1,
              "its outputs in training changed at opset 14");
      case "GroupNormalization" ->
          require(!up(21) && !down(21), "its scale and bias changed their meaning at opset 21");
      case "Scan" -> require(!up(9) && !down(9), "it lost its batch axis at opset 9");
      default -> {
        if (node.opType().startsWith("Reduce")) {
          reduction(node.is("ReduceSum") ? 13 : 18);
        }
      }
    }
  }

  /** Before opset 13 it works on all axes from the given one, and since then on that one alone. */
  private Optional<Node> softmax() {
    long given = attributes().getLong("axis", up(13) ? 1 : -1);
    if (given == -1 && to >= 11) {
      return Optional.of(node.withAttributes(attributes().with("axis", -1)));
    }
    int rank = rank(node.input(0));
    int axis = Math.floorMod(given, rank);
    if (axis == rank - 1) {
      return Optional.of(node.withAttributes(attributes().with("axis", axis)));
    }
    Attributes last = Attributes.EMPTY.with("axis", -1);
    if (up(13)) {
      String rows = helper("Flatten", Attributes.EMPTY.with("axis", axis), node.input(0));
      return finish(
          "Reshape",
          Attributes.EMPTY,
          helper(node.opType(), last, rows),
          helper("Shape", Attributes.EMPTY, node.input(0)));
    }
    Attributes swap =
        Attributes.EMPTY.withInts(
            "perm",
            LongStream.range(0, rank)
                .map(each -> each == axis ? rank - 1 : each == rank - 1 ? axis : each)
                .toArray());
    return finish(
        "Transpose", swap, helper(node.opType(), last, helper("Transpose", swap, node.input(0))));
  }

  private void reduction(int version) {
    moveInts(version, "axes", 1);
    if (down(version) && attributes().has("axes")) {
      set(attributes().without("noop_with_empty_axes"));
    }
  }

  private void split() {
    if (down(18) && attributes().has("num_outputs")) {
      set(attributes().without("num_outputs"));
      int axis = attributes().getInt("axis", 0);
      List<Dim> sizes =
          node.outputs().stream()
              .map(output -> out.value(output).tensorType())
              .map(type -> type.hasRank() ? type.dim(axis) : Dim.unknown())
              .toList();
      require(
          sizes.stream().allMatch(Dim::isFixed),
          "its parts may be uneven, and their sizes are not known");
      setInput(1, out.longs(sizes.stream().mapToLong(Dim::size).toArray()));
    }
    moveInts(13, "split", 1);
    if (up(18) && node.input(1).isEmpty()) {
      set(attributes().with("num_outputs", node.outputs().size()));
    }
  }

  private void slice() {
    if (down(10)) {
      require(
          take(4).stream()
              .flatMapToLong(steps -> Arrays.stream(steps.toLongs()))
              .allMatch(step -> step == 1),
          "steps need opset 10");
    }
    moveInts(10, "axes", 3);
    moveInts(10, "ends", 2);
    moveInts(10, "starts", 1);
  }

  private void dropout() {
    if (down(12)) {
      require(
          take(2).filter(training -> training.getLong(0) != 0).isEmpty(),
          "training_mode needs opset 12");
      set(attributes().without("seed"));
    }
    moveReal(12, "ratio", 1, () -> ElementType.FLOAT32);
  }

  /**
   * Without allowzero a 0 copies the input's size, which is the same unless the result is empty.
   */
  private void reshape() {
    TensorType result = out.value(node.output(0)).tensorType();
    if (down(14) && (!result.hasRank() || result.dims().stream().noneMatch(dim -> dim.is(0)))) {
      set(attributes().without("allowzero"));
    }
  }

  private void resize() {
    String coordinates = "coordinate_transformation_mode";
    refuseValue(19, coordinates, "half_pixel_symmetric");
    require(
        !up(13) || !attributes().getString(coordinates, "").equals("tf_half_pixel_for_nn"),
        "opset 13 dropped tf_half_pixel_for_nn");
    boolean isNearest = attributes().getString("mode", "nearest").equals("nearest");
    if (down(11)) {
      require(
          attributes().getString(coordinates, "").equals("asymmetric")
              && node.input(3).isEmpty()
              && (isNearest
                  ? attributes().getString("nearest_mode", "").equals("floor")
                  : attributes().getString("mode").equals("linear")),
          "before opset 11 it takes only scales, with asymmetric coordinates that are rounded down");
      node = node.withInputs(List.of(node.input(0), node.input(2)));
      set(attributes().filter(name -> name.equals("mode") || Annotations.isAnnotation(name)));
    }
    if ((isNearest && (up(11) || down(11))) || down(10)) {
      // Opset 10 rounds the other way where it shrinks, and Upsample cannot shrink.
      require(
          node.is("Upsample")
              || out.value(node.input(1))
                  .constant()
                  .filter(scales -> Arrays.stream(scales.toDoubles()).allMatch(scale -> scale >= 1))
                  .isPresent(),
          "its scales must be constants of at least 1");
    }
    move(
        9,
        "scales",
        1,
        () ->
            NdArray.ofFloats(
                Shape.of(attributes().getFloats("scales").length),
                attributes().getFloats("scales")),
        scales ->
            new Attribute.Reals(
                Arrays.stream(scales.toDoubles()).mapToObj(scale -> (float) scale).toList()));
    rename(to >= 10 ? "Resize" : "Upsample");
    if (up(11)) {
      node = node.withInputs(List.of(node.input(0), "", node.input(1)));
      set(attributes().with(coordinates, "asymmetric").with("nearest_mode", "floor"));
    }
    for (int input = 1; input <= 2; input++) {
      if (to >= 11 && to < 13 && node.input(input).isEmpty()) {
        setInput(input, out.constant(NdArray.ofFloats(Shape.of(0))));
      } else if (up(13)
          && out.value(node.input(input)).info().filter(info -> info.elements() == 0).isPresent()) {
        setInput(input, "");
      }
    }
  }

  private void roiAlign() {
    String coordinates = "coordinate_transformation_mode";
    if (up(16)) {
      set(attributes().with(coordinates, "output_half_pixel"));
    } else if (down(16)) {
      require(
          attributes().getString(coordinates, "").equals("output_half_pixel"),
          "half_pixel coordinates need opset 16");
      set(attributes().without(coordinates));
    }
  }

  private void gridSample() {
    require(!down(20) || rank(node.input(0)) == 4, "anything but images needs opset 20");
    String mode = attributes().getString("mode", "nearest");
    if (!mode.equals("nearest") && (up(20) || down(20))) {
      set(attributes().with("mode", up(20) ? mode.replaceFirst("^bi", "") : "bi" + mode));
    }
  }
}
