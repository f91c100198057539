package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.device.settings.Choices.ExchangeStrategy;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** PopART's per-input settings, which a model carries as metadata. */
public final class InputModes {
  public static final String REPLICATED_STREAM_MODE = "__replicated_stream_mode";
  public static final String EXCHANGE_STRATEGY = "__exchange_strategy";
  public static final String TILE_SET = "__tile_set";

  private InputModes() {}

  /**
   * The name, among those given in numeric order, that a model sets for an input; empty if it sets
   * none.
   */
  public static String of(Model model, String setting, String input, String... names) {
    String key = setting + "/" + input;
    String value = model.metadata().get(key);
    if (value == null) {
      return "";
    }
    return IntStream.range(0, names.length)
        .filter(i -> value.strip().equals(String.valueOf(i)))
        .mapToObj(i -> names[i])
        .findFirst()
        .orElseThrow(
            () ->
                new ModelException(
                    "The metadata entry " + key + " is '" + value + "'",
                    "Use the index, from 0, of one of: " + String.join(", ", names) + "."));
  }

  /** When an input is read: as the model says for it, or else as the settings say for all. */
  public static ExchangeStrategy exchangeOf(Ir ir, String input) {
    String own =
        of(
            ir.model(),
            EXCHANGE_STRATEGY,
            input,
            Stream.of(ExchangeStrategy.values()).map(Enum::name).toArray(String[]::new));
    return own.isEmpty()
        ? ir.settings().get(FlowOptions.EXCHANGE_STRATEGY)
        : ExchangeStrategy.valueOf(own);
  }
}
