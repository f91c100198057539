package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.TEXT;
import static dev.tilewright.device.settings.ValueKind.listOf;
import static dev.tilewright.device.settings.ValueKind.oneOf;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What only Poplar can honour. It is passed on, and has no effect on the IPU model. */
public final class PoplarOptions {
  static final OptionTable TABLE = new OptionTable("Poplar only");

  static {
    add(
        "syncPattern",
        "Sync pattern",
        oneOf("Full", "SinglePipeline", "ReplicaAndLadder"),
        "Full",
        "How IPUs synchronise with the host.");
    add(
        "enableStochasticRounding",
        "Stochastic rounding",
        FLAG,
        false,
        "Round half-precision results at random.");
    add(
        "instrumentWithHardwareCycleCounter",
        "Cycle counter",
        FLAG,
        false,
        "Count cycles on the chip. The IPU model always counts them.");
    add(
        "hardwareInstrumentations",
        "What the counter surrounds",
        listOf(oneOf("Outer", "Inner")),
        List.of("Outer"),
        "What the chip's cycle counter surrounds.");
    add(
        "batchSerializationSettings.method",
        "Addressing of slices",
        oneOf("UnrollDynamic", "UnrollStatic", "Loop"),
        "UnrollDynamic",
        "How slices are addressed. The IPU model always unrolls them.");
    add(
        "batchSerializationSettings.transformContext",
        "When to slice",
        oneOf("Fwd", "Bwd"),
        "Fwd",
        "Slice before or after differentiation. The IPU model always slices before.");
    add("patterns", "Level of patterns", TEXT, null, "PopART's level of rewrite patterns.");
    addMap("patterns", "Pattern");
    addMap("engineOptions", "Engine option");
    addMap("reportOptions", "Report option");
    addMap("gclOptions", "Collectives option");
    addMap("convolutionOptions", "Convolution option");
    addMap("matmulOptions", "Matmul option");
    addMap("lstmOptions", "Recurrent layer option");
  }

  private PoplarOptions() {}

  private static void addMap(String map, String label) {
    add(map + ".*", label, TEXT, null, "Any further entry of this map.");
  }

  private static <T> void add(
      String key, String label, ValueKind<T> kind, @Nullable T fallback, String meaning) {
    TABLE.add(key, label, kind, fallback, meaning, Condition.POPLAR);
  }
}
