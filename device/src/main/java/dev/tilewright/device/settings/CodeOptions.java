package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.NON_NEGATIVE;
import static dev.tilewright.device.settings.ValueKind.choice;
import static dev.tilewright.device.settings.ValueKind.number;

import dev.tilewright.device.settings.Choices.Recomputation;

/** What trades code and cycles for memory. */
public final class CodeOptions {
  static final OptionTable TABLE = new OptionTable("Recomputation and outlining");

  public static final Option<Recomputation> AUTO_RECOMPUTATION =
      TABLE.add(
          "autoRecomputation",
          "Recomputation",
          choice(Recomputation.class),
          Recomputation.NONE,
          "Which activations are computed again for the backward pass instead of being kept.",
          Condition.TRAINING);
  public static final Option<Boolean> EXPLICIT_RECOMPUTATION =
      TABLE.add(
          "explicitRecomputation",
          "Explicit recomputation",
          FLAG,
          false,
          "Recomputed ops get code of their own. Otherwise the forward op's code runs again.");
  public static final Option<Boolean> OUTLINING =
      TABLE.add(
          "enableOutlining",
          "Outlining",
          FLAG,
          true,
          "Repeated sequences of ops become calls of one copy of their code.");
  public static final Option<Double> OUTLINE_THRESHOLD =
      TABLE.add(
          "outlineThreshold",
          "Outlining threshold",
          number("a number", _ -> true),
          1.0,
          "The least value of a sequence worth outlining: 1000 for each matmul, convolution or norm, 0.1 for a cheap op.",
          Condition.flag(() -> CodeOptions.OUTLINING));
  public static final Option<Boolean> COPY_COST_PRUNING =
      TABLE.add(
          "enableOutliningCopyCostPruning",
          "Weigh the copies of calls",
          FLAG,
          true,
          "Charge a call's argument copies against its value.",
          Condition.flag(() -> CodeOptions.OUTLINING));
  public static final Option<Boolean> ALIAS_ZERO_COPY =
      TABLE.add(
          "aliasZeroCopy",
          "Calls without copies",
          FLAG,
          false,
          "Calls share their activations' buffers instead of copying them.",
          Condition.flag(() -> CodeOptions.OUTLINING));

  public static final Option<Choices.CopyingStrategy> COPYING_STRATEGY =
      TABLE.add(
          "subgraphCopyingStrategy",
          "When calls copy",
          choice(Choices.CopyingStrategy.class),
          Choices.CopyingStrategy.ON_ENTER_AND_EXIT,
          "Copy a call's arguments all at once, or each just before its first use, which keeps fewer live.",
          Condition.flag(() -> CodeOptions.OUTLINING));
  public static final Option<Double> SEQUENCE_BREAK_COST =
      TABLE.add(
          "outlineSequenceBreakCost",
          "Cost of breaking an overlap",
          NON_NEGATIVE,
          10000.0,
          "Charged against a call that begins or ends inside compute that overlaps a transfer.",
          Condition.flag(() -> CodeOptions.OUTLINING),
          Condition.IO_TILES);

  private CodeOptions() {}
}
