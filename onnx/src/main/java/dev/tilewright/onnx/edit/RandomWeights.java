package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.build.InitialValues;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * Gives random values to the weights whose data file is absent, so that the model can run.
 *
 * @param all true to start every other weight afresh too, as for training from scratch
 */
public record RandomWeights(Optional<Integer> seed, Optional<Boolean> all) implements Edit {
  private static final double QUANTISATION_STEP = 0.01;

  @Override
  public String title() {
    return "Give the model random weights";
  }

  @Override
  public Model apply(Model model) {
    return perform(model).model();
  }

  @Override
  public Outcome perform(Model model) {
    List<Initializer> chosen =
        model.allGraphs().stream()
            .flatMap(graph -> graph.initializers().stream())
            .filter(this::isChosen)
            .toList();
    long bytes = chosen.stream().mapToLong(weight -> weight.info().bytes()).sum();
    if (bytes > Runtime.getRuntime().maxMemory()) {
      throw new ModelException(
          "The weights need " + Units.bytes(bytes) + ", more than the memory that Java may use",
          "Raise -Xmx in JAVA_OPTS.");
    }
    Model filled =
        model.mapGraphs(
            graph ->
                graph.withInitializers(
                    graph.initializers().stream()
                        .map(
                            weight ->
                                isChosen(weight)
                                    ? weight.storedInline().withValues(valuesFor(weight, graph))
                                    : weight)
                        .toList()));
    return new Outcome(
        filled,
        List.of(
            "Filled "
                + Units.counted(chosen.size(), "weight")
                + " of "
                + Units.bytes(bytes)
                + ". Until it is trained, the model's results mean nothing."));
  }

  /** A single number is an epsilon or a factor, not a weight. */
  private boolean isChosen(Initializer weight) {
    return !weight.isAvailable()
        || (all.orElse(false) && weight.info().type().isFloat() && weight.info().elements() > 1);
  }

  private NdArray valuesFor(Initializer weight, Graph graph) {
    TensorInfo info = weight.info();
    SplittableRandom random = new SplittableRandom(31L * seed.orElse(0) + weight.name().hashCode());
    if (!info.type().isFloat()) {
      if (info.type().bits() > Byte.SIZE || !info.type().isInteger()) {
        throw new ModelException(
            "'"
                + weight.name()
                + "' holds "
                + info
                + ", which may be sizes, indices or a mask, so it cannot be made up",
            "Give it values with set-initializer first.");
      }
      NdArray quantised = NdArray.zeros(info);
      LongStream.range(0, quantised.size()).forEach(i -> quantised.setBits(i, random.nextInt()));
      return quantised;
    }
    String name = weight.name();
    Optional<Node> reader = graph.consumers(name).stream().findFirst();
    while (reader.filter(node -> node.is("Identity")).isPresent()) {
      name = reader.get().output(0);
      reader = graph.consumers(name).stream().findFirst();
    }
    String type = reader.map(Node::opType).orElse("");
    int port = reader.isPresent() ? reader.get().inputs().indexOf(name) : 0;
    boolean isVector = info.shape().toList().stream().filter(size -> size > 1).count() <= 1;
    if (weight.isAvailable()
        && (type.equals("Resize") || type.equals("Upsample") || type.contains("Rotary"))) {
      return weight.load();
    }
    if (type.contains("uantize") || (type.equals("MatMulNBits") && port == 2)) {
      return InitialValues.filled(info, QUANTISATION_STEP);
    }
    if (isVector && (type.contains("Norm") || type.equals("Mul") || type.equals("Div"))) {
      boolean shifts =
          type.equals("BatchNormalization")
              ? port == 2 || port == 3
              : port == (type.startsWith("Skip") ? 3 : 2);
      return InitialValues.filled(info, shifts ? 0 : 1);
    }
    boolean isTransposed =
        type.equals("Gather")
            || type.equals("Transpose")
            || reader.filter(node -> node.attributes().getBoolean("transB", false)).isPresent();
    return info.shape().rank() == 1
        ? InitialValues.filled(info, 0)
        : InitialValues.uniform(
            info,
            isTransposed && info.shape().rank() == 2
                ? info.shape().dim(1)
                : InitialValues.fanIn(info.shape()),
            random);
  }
}
