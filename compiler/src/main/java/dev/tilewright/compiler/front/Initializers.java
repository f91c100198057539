package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Choices.Storage;
import dev.tilewright.device.settings.Choices.Switch;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.onnx.graph.FrozenWeights;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides which initialisers are weights and which are constants that the compiler may read. */
final class Initializers {
  /**
   * Enough for shapes, index tables and masks, and little enough that opening a model reads no
   * weights.
   */
  private static final long MOST_KNOWN_ELEMENTS = 4096;

  private static final Pattern EXPORTED_LITERAL =
      Pattern.compile("(val|tmp)(_\\d+)+|(clone|scalar_tensor(_default)?)(_\\d+)?");

  private final Settings settings;
  private final boolean variableWeights;
  private @Nullable Set<String> frozen;

  Initializers(Settings settings) {
    this.settings = settings;
    // Constants never leave the chip, so asking for weights to be elsewhere makes them variables.
    StorageOptions.Location location = StorageOptions.WEIGHTS.location();
    variableWeights =
        settings.isTraining()
            || !settings.get(PlanningOptions.CONSTANT_WEIGHTS)
            || settings.get(location.storage()) == Storage.OFF_CHIP
            || settings.get(location.sharding()) == Switch.ON
            || settings.get(location.storageTileSet()) == TileSet.IO;
  }

  Tensor tensorFor(Initializer initializer, Graph graph) {
    String name = initializer.name();
    boolean located =
        settings.find(StorageOptions.OVERRIDES.storage(), name).isPresent()
            || settings.find(StorageOptions.OVERRIDES.sharding(), name).isPresent();
    boolean weight =
        (variableWeights || located)
            && initializer.info().type().isFloat()
            && !isParameter(name, graph)
            && !isLiteral(initializer)
            && !(settings.isTraining() && frozen(graph).contains(name));
    return weight ? stored(name, initializer, Role.WEIGHT) : constant(name, initializer);
  }

  private Set<String> frozen(Graph main) {
    if (frozen == null) {
      frozen = FrozenWeights.of(main);
    }
    return frozen;
  }

  static Tensor constant(String name, Initializer initializer) {
    TensorInfo info = initializer.info();
    // External floats are never read, so that a profile is the same with and without the weights
    // file.
    boolean readable =
        initializer.external().isEmpty() || (!info.type().isFloat() && initializer.isAvailable());
    return readable && info.type() != ElementType.STRING && info.elements() <= MOST_KNOWN_ELEMENTS
        ? Tensor.constant(name, initializer.load())
        : stored(name, initializer, Role.CONSTANT);
  }

  private static Tensor stored(String name, Initializer initializer, Role role) {
    return Tensor.stored(
        name,
        initializer.info(),
        role,
        new Buffer.Initial(name, initializer.info(), false, initializer::load));
  }

  /**
   * PyTorch stores the numbers in a model's code as initialisers. Training an exponent or an
   * epsilon leads to NaN within a step.
   */
  private boolean isLiteral(Initializer initializer) {
    return initializer.info().elements() == 1
        && EXPORTED_LITERAL.matcher(initializer.name()).matches()
        && settings.find(FlowOptions.ANCHORS, Ir.GRADIENT_PREFIX + initializer.name()).isEmpty();
  }

  private static boolean isParameter(String name, Graph graph) {
    List<Node> readers = graph.consumers(name);
    return !readers.isEmpty()
        && readers.stream()
            .allMatch(
                node ->
                    node.is("Range")
                        || (Definition.of(node).is(Trait.PARAMETERISED)
                            && !node.input(0).equals(name)));
  }
}
