package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** A column of figures in the table of operations. A row to which it does not apply has none. */
public record OpColumn(
    String title, Function<OpTree, Optional<Double>> value, Function<Double, String> format) {

  /** The columns that this profile, and the pinned one, can fill. */
  public static List<OpColumn> of(Subject subject) {
    Profile profile = subject.profile();
    List<OpColumn> columns = new ArrayList<>();
    if (profile.has(ProfilePart.CYCLES)) {
      columns.add(whole("Cycles", group -> group.cycles().total(), Units::exact));
    }
    if (subject.comparing(ProfilePart.OPS, ProfilePart.CYCLES).isPresent()) {
      columns.add(change("Δ cycles", group -> group.cycles().total(), Units::exact));
    }
    if (profile.has(ProfilePart.OP_MEMORY)) {
      columns.add(
          new OpColumn(
              "MACs",
              row -> Optional.of((double) row.now().macs()).filter(macs -> macs > 0),
              Units::count));
      columns.add(
          new OpColumn(
              "Of peak",
              row -> row.now().shareOfPeak(profile).stream().boxed().findFirst(),
              Units::percent));
    }
    if (profile.has(ProfilePart.CYCLES)) {
      columns.add(
          new OpColumn(
              "Balance",
              row ->
                  Optional.of(row.now().tileBalance())
                      .filter(_ -> row.now().cycles().compute() > 0),
              Units::percent));
    }
    if (profile.has(ProfilePart.OP_MEMORY)) {
      columns.add(whole("Memory", OpGroup::tempBytes, Units::bytes));
      if (subject.comparing(ProfilePart.OP_MEMORY).isPresent()) {
        columns.add(change("Δ memory", OpGroup::tempBytes, Units::bytes));
      }
      columns.add(whole("Code", OpGroup::codeBytes, Units::bytes));
    }
    return columns;
  }

  public String text(OpTree row) {
    return value.apply(row).map(format).orElse("");
  }

  private static OpColumn whole(
      String title, ToLongFunction<OpGroup> figure, java.util.function.LongFunction<String> unit) {
    return new OpColumn(
        title,
        row -> Optional.of((double) figure.applyAsLong(row.now())),
        value -> unit.apply(value.longValue()));
  }

  private static OpColumn change(
      String title, ToLongFunction<OpGroup> figure, java.util.function.LongFunction<String> unit) {
    return new OpColumn(
        title,
        row -> row.change(figure).map(Long::doubleValue),
        value -> Units.signed(value.longValue(), unit));
  }
}
