package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.FLAG;
import static dev.tilewright.device.settings.ValueKind.PROPORTION;
import static dev.tilewright.device.settings.ValueKind.choice;
import static dev.tilewright.device.settings.ValueKind.integer;
import static dev.tilewright.device.settings.ValueKind.listOf;

import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import java.util.List;

/** How a model is spread over IPUs. */
public final class PlacementOptions {
  static final OptionTable TABLE = new OptionTable("Several IPUs");

  public static final Option<VirtualGraphMode> VIRTUAL_GRAPH_MODE =
      TABLE.add(
          "virtualGraphMode",
          "Placement",
          choice(VirtualGraphMode.class),
          null,
          "Who places ops on IPUs. By default it follows the annotations.");
  public static final Option<List<Double>> SPLIT_RATIOS =
      TABLE.add(
          "virtualGraphSplitRatios",
          "Shares of the automatic split",
          listOf(PROPORTION),
          List.of(),
          "Under Auto, each IPU's share of the memory. They sum to 1.",
          Condition.AUTOMATIC_SPLIT);
  public static final Option<Boolean> PIPELINING =
      TABLE.add(
          "enablePipelining",
          "Pipelining",
          FLAG,
          false,
          "Stages work on different micro-batches at once.");
  public static final Option<Integer> TENSOR_PARALLEL =
      TABLE.add(
          "tensorParallel",
          "Tensor-parallel IPUs",
          integer(1, DeviceOptions.MOST_IPUS),
          null,
          "IPUs over which each large op is split. A virtual graph is then a group of so many, and ipus counts them all. By default it follows the annotations.");
  public static final Option<Boolean> REPLICATION =
      TABLE.add(
          "enableReplicatedGraphs",
          "Replication",
          FLAG,
          false,
          "Run copies of the model on different data.");
  public static final Option<Integer> REPLICAS =
      TABLE.add(
          "replicatedGraphCount",
          "Replicas",
          integer(1, DeviceOptions.MOST_IPUS),
          1,
          "The number of copies.");

  private PlacementOptions() {}
}
