package dev.tilewright.device.kernel;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.expand.Expansions;
import dev.tilewright.device.program.HostNode;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Expansion;
import dev.tilewright.onnx.infer.NoDecomposition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.proto.GraphProto;
import dev.tilewright.onnx.proto.ModelProto;
import dev.tilewright.onnx.proto.NodeProto;
import dev.tilewright.onnx.proto.OperatorSetIdProto;
import dev.tilewright.onnx.proto.StringStringEntryProto;
import dev.tilewright.onnx.proto.TensorProto;
import dev.tilewright.onnx.proto.ValueInfoProto;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Writes the ONNX model of one kernel: casts in, the operator or its expansion, casts out. */
final class KernelModel {
  /** The range of opsets, and the newest IR version, that ONNX Runtime loads. */
  private static final int OLDEST_OPSET = 7;

  private static final int NEWEST_OPSET = 26;

  /** Older kernels count the part of a rounded-up window that lies past the padding. */
  private static final int EXACT_POOLING = 22;

  private static final int IR_VERSION = 13;

  private final Signature signature;
  private final GraphProto.Builder graph = GraphProto.newBuilder().setName("kernel");
  private final Map<String, Integer> opsets = new HashMap<>();
  private boolean widened;

  private KernelModel(Signature signature) {
    this.signature = signature;
  }

  /**
   * The model's bytes. The fixed inputs become initialisers, whose data the session's options
   * supply.
   */
  static byte[] of(Signature signature, Widening widening, Set<Integer> fixed) {
    KernelModel model = new KernelModel(signature);
    boolean expanded = signature.body() instanceof Operator operator && Expansions.has(operator);
    List<String> operands = new ArrayList<>();
    for (int i = 0; i < signature.inputs().size(); i++) {
      TensorInfo info = signature.inputs().get(i);
      operands.add(
          info == null
              ? ""
              : model.input(
                  i,
                  info,
                  expanded && info.type().isFloat()
                      ? ElementType.FLOAT32
                      : widening.of(info.type(), i),
                  expanded,
                  fixed.contains(i)));
    }
    List<String> results =
        switch (signature.body()) {
          case Operator operator when expanded -> model.expansion(operator);
          case Operator operator -> model.plain(operator, operands);
          case HostNode host -> model.host(host, operands);
          default -> throw new IllegalArgumentException(signature.toString());
        };
    IntStream.range(0, signature.outputs().size())
        .filter(signature::hasOutput)
        .forEach(i -> model.output(i, results.get(i)));
    return model.finish();
  }

  private String input(
      int index, TensorInfo info, ElementType working, boolean expanded, boolean fixed) {
    String name = Signature.inputName(index);
    ElementType carrier = Carriers.of(info.type());
    if (fixed) {
      graph.addInitializer(
          TensorProto.newBuilder()
              .setName(name)
              .setDataType(carrier.onnxCode())
              .addAllDims(info.shape().toList())
              .setDataLocation(TensorProto.DataLocation.EXTERNAL)
              .addExternalData(
                  StringStringEntryProto.newBuilder().setKey("location").setValue(name)));
    } else {
      // ONNX's shape rule for pooling with ceil_mode disagrees with the kernels before opset 22, so
      // it gets no sizes to work on.
      boolean roundsUp =
          signature.body() instanceof Operator operator
              && operator.attributes().getBoolean("ceil_mode", false);
      graph.addInput(
          ValueInfo.of(
                  name,
                  roundsUp ? TensorType.unranked(carrier) : TensorType.of(info.withType(carrier)))
              .proto());
    }
    if (carrier != info.type() && !(expanded && info.type().isFloat())) {
      name = cast(name, info.type(), name + "/declared");
    }
    widened |= working != info.type();
    return working != info.type() || expanded
        ? cast(name, working, Expansion.inputName(index))
        : name;
  }

  private List<String> plain(Operator operator, List<String> operands) {
    opsets.put(
        operator.domain(),
        operator.attributes().getBoolean("ceil_mode", false)
            ? Math.max(operator.opset(), EXACT_POOLING)
            : operator.opset());
    List<String> results = resultNames();
    Attributes attributes = operator.attributes();
    if (operator.is(Trait.RECURRENT) && operator.isStandard()) {
      // Optional in the standard, but not in ONNX Runtime.
      attributes =
          attributes.with("hidden_size", requireNonNull(signature.inputs().get(2)).shape().dim(-1));
    }
    node(operator.with(attributes), operands, results);
    return results;
  }

  private List<String> expansion(Operator operator) {
    Expansion expansion;
    try {
      expansion = Expansions.expand(operator, signature.inputs(), signature.outputs());
    } catch (NoDecomposition gap) {
      throw new KernelException(gap);
    }
    expansion
        .constants()
        .forEach((name, data) -> graph.addInitializer(Initializer.of(name, data).toProto()));
    expansion.steps().forEach(step -> graph.addNode(step.node().toProto()));
    return expansion.results();
  }

  private List<String> host(HostNode host, List<String> operands) {
    opsets.putAll(host.opsets());
    int own = host.node().inputs().size();
    for (int i = 0; i < host.captured().size(); i++) {
      node(
          Operator.standard("Identity", Attributes.EMPTY),
          List.of(operands.get(own + i)),
          List.of(host.captured().get(i)));
    }
    List<String> results = resultNames();
    Node node = host.node();
    graph.addNode(
        node.withInputs(operands.subList(0, own))
            .withOutputs(results)
            .withAttributes(node.attributes().withoutAnnotations())
            .toProto());
    return results;
  }

  /** A result that needs no cast is written straight into the step's buffer. */
  private List<String> resultNames() {
    return IntStream.range(0, signature.outputs().size())
        .mapToObj(
            i -> {
              TensorInfo info = signature.outputs().get(i);
              boolean direct =
                  info == null
                      || (!widened
                          && Carriers.of(info.type()) == info.type()
                          && info.type() != ElementType.FLOAT16);
              return !signature.hasOutput(i) ? "" : direct ? Signature.outputName(i) : "result" + i;
            })
        .toList();
  }

  private void output(int index, String result) {
    String name = Signature.outputName(index);
    TensorInfo info = signature.outputs().get(index);
    if (info == null) {
      graph.addOutput(ValueInfoProto.newBuilder().setName(name));
      return;
    }
    ElementType carrier = Carriers.of(info.type());
    if (!result.equals(name)) {
      cast(result, carrier, name);
    }
    graph.addOutput(ValueInfo.of(name, TensorType.unranked(carrier)).proto());
  }

  private String cast(String from, ElementType type, String to) {
    node(
        Operator.standard("Cast", Attributes.EMPTY.with("to", type.onnxCode())),
        List.of(from),
        List.of(to));
    return to;
  }

  private void node(Operator operator, List<String> inputs, List<String> outputs) {
    graph.addNode(
        NodeProto.newBuilder()
            .setDomain(operator.domain())
            .setOpType(operator.type())
            .addAllInput(inputs)
            .addAllOutput(outputs)
            .addAllAttribute(operator.attributes().toProtos()));
  }

  private byte[] finish() {
    opsets.put("", Math.clamp(opsets.getOrDefault("", Operator.OPSET), OLDEST_OPSET, NEWEST_OPSET));
    ModelProto.Builder model = ModelProto.newBuilder().setIrVersion(IR_VERSION).setGraph(graph);
    opsets.forEach(
        (domain, version) ->
            model.addOpsetImport(
                OperatorSetIdProto.newBuilder().setDomain(domain).setVersion(version)));
    return model.build().toByteArray();
  }
}
