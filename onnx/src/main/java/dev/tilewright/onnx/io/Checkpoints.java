package dev.tilewright.onnx.io;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.DataFile;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.ExternalLocation;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Payload;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.proto.TensorProto;
import dev.tilewright.onnx.tensor.NdArray;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/** Puts trained values back into a model. {@link ModelWriter} then saves the checkpoint. */
public final class Checkpoints {
  private Checkpoints() {}

  /**
   * The model with new values for weights and optimiser state. The arrays are not copied.
   *
   * <p>A weight keeps its element type and its place in its data file. A name that the model lacks
   * becomes a new initialiser, in the order of {@code values}.
   *
   * @param weightOfState for each optimiser state, its weight. New state is appended, unpadded, to
   *     that weight's data file if it has one.
   */
  public static Model withValues(
      Model model, Map<String, NdArray> values, Map<String, String> weightOfState) {
    Map<String, Initializer> updated = new HashMap<>();
    Model changed =
        model.withGraph(model.graph().mapGraphs(graph -> update(graph, values, updated)));
    Map<String, Long> ends = new HashMap<>();
    List<Initializer> added = new ArrayList<>();
    values.forEach(
        (name, array) -> {
          if (updated.containsKey(name)) {
            return;
          }
          if (model.graph().defines(name)) {
            throw new ModelException(
                "Tensor '" + name + "' is not an initializer, so it cannot hold a value", "");
          }
          Initializer state = Initializer.of(name, array);
          String owner = weightOfState.getOrDefault(name, "");
          Initializer weight = model.graph().initializer(owner).orElse(updated.get(owner));
          if (weight != null && weight.external().isPresent()) {
            String location = weight.external().get().location();
            long offset =
                ends.computeIfAbsent(location, _ -> StoredTensors.endOf(changed, location));
            ends.put(location, offset + array.info().bytes());
            state = state.storedWith(requireDataFile(weight), offset);
          }
          added.add(state);
        });
    return changed.withGraph(StoredTensors.add(changed, changed.graph(), added));
  }

  private static Graph update(
      Graph graph, Map<String, NdArray> values, Map<String, Initializer> updated) {
    BiFunction<String, Initializer, Initializer> replace =
        (name, tensor) -> {
          NdArray array = values.get(name);
          if (array == null) {
            return tensor;
          }
          if (!array.shape().equals(tensor.info().shape())) {
            throw new ModelException(
                "Tensor '"
                    + name
                    + "' is "
                    + tensor.info()
                    + ", but its new value is "
                    + array.info(),
                "");
          }
          updated.put(name, tensor);
          return requireDataFile(tensor).withValues(array.cast(tensor.info().type()));
        };
    return graph
        .withInitializers(
            graph.initializers().stream()
                .map(tensor -> replace.apply(tensor.name(), tensor))
                .toList())
        .mapNodes(
            node -> {
              if (!node.is("Constant") || !values.containsKey(node.output(0))) {
                return node;
              }
              Initializer value =
                  replace.apply(node.output(0), Constants.of(node.attributes()).orElseThrow());
              return node.withAttributes(
                  node.annotations().only().with("value", new Attribute.Tensor(value)));
            });
  }

  /** A checkpoint updates data files; it never invents one. */
  private static Initializer requireDataFile(Initializer tensor) {
    tensor
        .payload()
        .dataFile()
        .ifPresent(
            file -> {
              if (!Files.isRegularFile(file.folder().resolve(file.location()))) {
                throw new ModelException(
                    "Unrecognised file name '"
                        + file.location()
                        + "': the data file of '"
                        + tensor.name()
                        + "' is not in "
                        + file.folder().folder(),
                    "Put it back beside the model.");
              }
            });
    return tensor;
  }

  /**
   * Copies a data file at once and points the model at the copy, so that later checkpoints leave
   * the old file alone. Both locations resolve against {@code folder}.
   */
  public static Model moveDataFile(Model model, DataFolder folder, String from, String to) {
    Path source = folder.resolve(from);
    Path copy = folder.resolve(to);
    String action = "Cannot move the external data from '" + from + "' to '" + to + "'";
    if (Files.exists(copy)) {
      throw new ModelException(action + ": that file already exists", "Choose another name.");
    }
    if (!Files.exists(source)) {
      throw new ModelException(
          "The external data should move to '" + to + "', but file '" + from + "' does not exist",
          "");
    }
    Predicate<Initializer> moves =
        tensor -> tensor.external().filter(place -> place.location().equals(from)).isPresent();
    if (StoredTensors.of(model).stream().noneMatch(moves)) {
      throw new ModelException(
          "No ONNX model initializers have external location set to '" + from + "'", "");
    }
    Drafts.replace(copy, out -> Files.copy(source, out));
    DataFile file = DataFile.newCopy(folder, to);
    file.tryOpen();
    return StoredTensors.map(model, tensor -> moves.test(tensor) ? movedTo(tensor, file) : tensor);
  }

  private static Initializer movedTo(Initializer tensor, DataFile file) {
    long offset = tensor.external().orElseThrow().offset();
    TensorProto header = tensor.storedAt(new ExternalLocation(file.location(), offset)).header();
    // An unchanged tensor needs no writing, unless an earlier save replaced the file it came from.
    boolean copied =
        tensor.payload() instanceof Payload.External external
            && external.file().contents().isCurrent();
    return new Initializer(
        header,
        copied
            ? new Payload.External(file, offset)
            : new Payload.Unsaved(tensor.load().data(), file));
  }
}
