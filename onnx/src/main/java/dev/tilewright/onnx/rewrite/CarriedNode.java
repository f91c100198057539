package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;

/** A node on its way from one opset to another, with the ways in which its form can be changed. */
abstract class CarriedNode {
  final NodeWriter out;
  final int to;
  Node node;

  private final int from;
  private final Consumer<Node> add;

  /** {@code add} takes a helper node that is written as of {@link Expansion#OPSET}. */
  CarriedNode(Node node, int from, int to, NodeWriter out, Consumer<Node> add) {
    this.node = node;
    this.from = from;
    this.to = to;
    this.out = out;
    this.add = add;
  }

  boolean up(int version) {
    return from < version && version <= to;
  }

  boolean down(int version) {
    return to < version && version <= from;
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new Blocked(otherwise);
    }
  }

  Attributes attributes() {
    return node.attributes();
  }

  void set(Attributes changed) {
    node = node.withAttributes(changed);
  }

  void rename(String type) {
    node = new Node(node.id(), node.header().toBuilder().setOpType(type).build(), attributes());
  }

  void setInput(int index, String tensor) {
    List<String> inputs = new ArrayList<>(node.inputs());
    while (inputs.size() <= index) {
      inputs.add("");
    }
    inputs.set(index, tensor);
    while (!inputs.isEmpty() && inputs.getLast().isEmpty()) {
      inputs.removeLast();
    }
    node = node.withInputs(inputs);
  }

  ElementType type(int input) {
    ElementType type = out.value(node.input(input)).tensorType().type();
    require(type != ElementType.UNDEFINED, "the type of '" + node.input(input) + "' is not known");
    return type;
  }

  int rank(String tensor) {
    TensorType type = out.value(tensor).tensorType();
    require(type.hasRank(), "the rank of '" + tensor + "' is not known");
    return type.rank();
  }

  /** Takes away an input that must be constant; none if it is omitted. */
  Optional<NdArray> take(int input) {
    String name = node.input(input);
    if (name.isEmpty()) {
      return Optional.empty();
    }
    setInput(input, "");
    return Optional.of(
        out.value(name)
            .constant()
            .orElseThrow(() -> new Blocked("'" + name + "' would have to be a constant")));
  }

  void move(
      int version,
      String attribute,
      int input,
      Supplier<NdArray> asInput,
      Function<NdArray, Attribute> asAttribute) {
    if (up(version) && attributes().has(attribute)) {
      setInput(input, out.constant(asInput.get()));
      set(attributes().without(attribute));
    } else if (down(version)) {
      take(input)
          .filter(values -> values.size() > 0)
          .ifPresent(values -> set(attributes().with(attribute, asAttribute.apply(values))));
    }
  }

  void moveInts(int version, String attribute, int input) {
    move(
        version,
        attribute,
        input,
        () -> NdArray.vector(attributes().getLongs(attribute)),
        values -> Attribute.ints(values.toLongs()));
    if (down(11) && attribute.equals("axes")) {
      countAxesFromTheFront();
    }
  }

  void moveInt(int version, String attribute, int input, Shape shape) {
    move(
        version,
        attribute,
        input,
        () -> NdArray.ofLongs(shape, attributes().getLong(attribute)),
        values -> Attribute.of(values.getLong(0)));
  }

  void moveReal(int version, String attribute, int input, Supplier<ElementType> type) {
    move(
        version,
        attribute,
        input,
        () -> NdArray.scalar(type.get(), attributes().getFloat(attribute)),
        values -> Attribute.of((float) values.getDouble(0)));
  }

  void refuseValue(int version, String attribute, String value) {
    require(
        !down(version) || !attributes().getString(attribute, "").equals(value),
        attribute + " = " + value + " needs opset " + version);
  }

  void countAxesFromTheFront() {
    LongUnaryOperator front =
        axis ->
            axis >= 0
                ? axis
                : axis
                    + rank(
                        node.is("Unsqueeze") || node.is("OneHot") ? node.output(0) : node.input(0));
    if (attributes().has("axis")) {
      set(attributes().with("axis", front.applyAsLong(attributes().getLong("axis"))));
    }
    if (attributes().has("axes")) {
      set(
          attributes()
              .withInts("axes", Arrays.stream(attributes().getLongs("axes")).map(front).toArray()));
    }
  }

  String helper(String type, Attributes attributes, String... inputs) {
    Node draft = out.draft(type, attributes, inputs);
    add.accept(draft);
    return draft.output(0);
  }

  Optional<Node> finish(String type, Attributes attributes, String... inputs) {
    add.accept(Node.of(Domains.ONNX, type, List.of(inputs), node.outputs(), attributes));
    return Optional.empty();
  }
}
