package dev.tilewright.compiler.decoder;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.DataFile;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Payload;
import dev.tilewright.onnx.proto.StringStringEntryProto;
import dev.tilewright.onnx.proto.TensorProto;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The shape that a model would have with its matrices quantised as ONNX Runtime does by default. It
 * has no values, so it can be profiled but not run.
 */
final class FourBitWeights {
  private static final int BLOCK = 32;

  private static final DataFile NOWHERE =
      new DataFile(new DataFolder(Path.of("four-bit weights"), List.of()), "that are not there");

  private FourBitWeights() {}

  /** Empty if the model has no such matrix. */
  static Optional<Model> of(Model model) {
    Graph graph = model.graph();
    Map<String, Initializer> added = new LinkedHashMap<>();
    Model packed =
        model.mapGraphs(
            each ->
                each.mapNodes(
                    node -> {
                      TensorInfo weights =
                          graph
                              .initializer(node.input(1))
                              .filter(_ -> node.is("MatMul"))
                              .map(Initializer::info)
                              .filter(info -> info.type().isFloat() && info.shape().rank() == 2)
                              .orElse(null);
                      if (weights == null) {
                        return node;
                      }
                      long rows = weights.shape().dim(0);
                      long columns = weights.shape().dim(1);
                      long blocks = Math.ceilDiv(rows, BLOCK);
                      List<Initializer> parts =
                          List.of(
                              absent(
                                  node.input(1) + "/packed",
                                  TensorInfo.of(ElementType.UINT8, columns, blocks, BLOCK / 2)),
                              absent(
                                  node.input(1) + "/scales",
                                  TensorInfo.of(weights.type(), columns * blocks)));
                      parts.forEach(part -> added.put(part.name(), part));
                      Attributes sizes =
                          Attributes.EMPTY
                              .with("K", rows)
                              .with("N", columns)
                              .with("block_size", BLOCK);
                      return Node.of(
                              Domains.MICROSOFT,
                              "MatMulNBits",
                              List.of(node.input(0), parts.get(0).name(), parts.get(1).name()),
                              node.outputs(),
                              sizes)
                          .withName(node.name())
                          .inheriting(node.annotations());
                    }));
    List<Initializer> stored =
        Stream.concat(graph.initializers().stream(), added.values().stream()).toList();
    return added.isEmpty()
        ? Optional.empty()
        : Optional.of(
            packed
                .withGraph(packed.graph().withInitializers(stored))
                .withOpset(Domains.MICROSOFT, 1));
  }

  private static Initializer absent(String name, TensorInfo info) {
    TensorProto header =
        TensorProto.newBuilder()
            .setName(name)
            .setDataType(info.type().onnxCode())
            .addAllDims(info.shape().toList())
            .setDataLocation(TensorProto.DataLocation.EXTERNAL)
            .addExternalData(
                StringStringEntryProto.newBuilder().setKey("location").setValue(NOWHERE.location()))
            .build();
    return new Initializer(header, new Payload.External(NOWHERE, 0));
  }
}
