package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.SIZE;
import static dev.tilewright.device.settings.ValueKind.listOf;
import static dev.tilewright.device.settings.ValueKind.number;

import java.util.List;

/** What binds the sizes and values that a model leaves open. */
public final class InputOptions {
  static final OptionTable TABLE = new OptionTable("Shapes");

  public static final Option<Long> DIMS =
      TABLE.add(
          "dims.*",
          "Size of a dimension",
          SIZE,
          null,
          "The size of a symbolic dimension. An unbound one is taken as 1; unless it is the batch, there is then no verdict.");
  public static final Option<List<Long>> SHAPES =
      TABLE.add(
          "shapes.*",
          "Shape of an input",
          listOf(SIZE),
          null,
          "The whole shape of an input, or of the result of an operator that has no rule.");
  public static final Option<List<Double>> VALUES =
      TABLE.add(
          "values.*",
          "Value of an input",
          listOf(number("a number", _ -> true)),
          null,
          "Pins an input to a constant.");

  public static final Option<String> CARRIED_STATE =
      TABLE.add(
          "carriedState.*",
          "Output carried to an input",
          ValueKind.TEXT,
          null,
          "The output that becomes this input at the next step, on the device, or the input's own name to keep it there unchanged. One * in the name matches alike on both sides.");

  private InputOptions() {}
}
