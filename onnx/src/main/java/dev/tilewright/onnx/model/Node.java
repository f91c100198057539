package dev.tilewright.onnx.model;

import dev.tilewright.onnx.proto.NodeProto;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One application of an operator. Immutable: each {@code with} method gives a node with the same
 * {@link #id()}. Equality compares what would be saved, so it ignores the id.
 */
public final class Node {
  private final NodeId id;
  private final NodeProto header;
  private final Attributes attributes;
  // Copies of the header's fields that every pass over a graph reads.
  private final String domain;
  private final String opType;
  private final List<String> inputs;
  private final List<String> outputs;

  /**
   * Wraps a node message.
   *
   * @param header the message without its attributes
   */
  public Node(NodeId id, NodeProto header, Attributes attributes) {
    this.id = id;
    this.header = header;
    this.attributes = attributes;
    this.domain = Domains.normalize(header.getDomain());
    this.opType = header.getOpType().intern();
    this.inputs = List.copyOf(header.getInputList());
    this.outputs = List.copyOf(header.getOutputList());
  }

  private Node(Node like, Attributes attributes) {
    this.id = like.id;
    this.header = like.header;
    this.attributes = attributes;
    this.domain = like.domain;
    this.opType = like.opType;
    this.inputs = like.inputs;
    this.outputs = like.outputs;
  }

  /** An unnamed node with a fresh id. */
  public static Node of(
      String domain,
      String opType,
      List<String> inputs,
      List<String> outputs,
      Attributes attributes) {
    NodeProto.Builder header =
        NodeProto.newBuilder().setOpType(opType).addAllInput(inputs).addAllOutput(outputs);
    if (!domain.isEmpty()) {
      header.setDomain(domain);
    }
    return new Node(NodeId.fresh(), header.build(), attributes);
  }

  /** An Identity, which gives a tensor a second name. */
  public static Node identity(String source, String copy) {
    return of(Domains.ONNX, "Identity", List.of(source), List.of(copy), Attributes.EMPTY);
  }

  public NodeId id() {
    return id;
  }

  /** The name, which may be empty and need not be unique. */
  public String name() {
    return header.getName();
  }

  /** The domain; {@link Domains#ONNX} for a standard operator however the file spells it. */
  public String domain() {
    return domain;
  }

  public String opType() {
    return opType;
  }

  /** The operator's name, after its domain unless that is the standard one. */
  public String operator() {
    return domain().isEmpty() ? opType() : domain() + "." + opType();
  }

  /** Whether this is the standard operator with that name. */
  public boolean is(String standardOpType) {
    return opType().equals(standardOpType) && domain().isEmpty();
  }

  /** The tensors read, by position. An omitted optional input is the empty string. */
  public List<String> inputs() {
    return inputs;
  }

  /** The tensors written, by position. An omitted optional output is the empty string. */
  public List<String> outputs() {
    return outputs;
  }

  /** The input at a position; the empty string when it is omitted or past the end. */
  public String input(int index) {
    return index < inputs.size() ? inputs.get(index) : "";
  }

  /** The output at a position; the empty string when it is omitted or past the end. */
  public String output(int index) {
    return index < outputs.size() ? outputs.get(index) : "";
  }

  /** All attributes, PopART's annotations among them. */
  public Attributes attributes() {
    return attributes;
  }

  public Annotations annotations() {
    return new Annotations(attributes);
  }

  public Map<String, String> metadata() {
    return Entries.toMap(header.getMetadataPropsList());
  }

  public String doc() {
    return header.getDocString();
  }

  /** What people call the node: its name, else its first output, else its operator. */
  public String label() {
    return name().isEmpty() ? firstOutput().orElse(opType()) : name();
  }

  /** The first output that is not omitted: the node's address in edit scripts. */
  public Optional<String> firstOutput() {
    for (String output : outputs) {
      if (!output.isEmpty()) {
        return Optional.of(output);
      }
    }
    return Optional.empty();
  }

  /** The inputs that are present, then the outer tensors that the node's subgraphs read. */
  public List<String> reads() {
    Map<String, Graph> subgraphs = attributes.subgraphs();
    if (subgraphs.isEmpty() && !inputs.contains("")) {
      return inputs;
    }
    List<String> reads = new ArrayList<>(inputs);
    reads.removeIf(String::isEmpty);
    subgraphs.values().forEach(graph -> reads.addAll(graph.captures()));
    return Collections.unmodifiableList(reads);
  }

  /** The message without its attributes. */
  public NodeProto header() {
    return header;
  }

  public Node withId(NodeId newId) {
    return new Node(newId, header, attributes);
  }

  public Node withName(String name) {
    return withHeader(
        name.isEmpty() ? header.toBuilder().clearName() : header.toBuilder().setName(name));
  }

  public Node withInputs(List<String> names) {
    return names.equals(inputs)
        ? this
        : withHeader(header.toBuilder().clearInput().addAllInput(names));
  }

  public Node withOutputs(List<String> names) {
    return names.equals(outputs)
        ? this
        : withHeader(header.toBuilder().clearOutput().addAllOutput(names));
  }

  @SuppressWarnings("ReferenceEquality") // Lets snapshots share the nodes an edit did not touch.
  public Node withAttributes(Attributes changed) {
    return changed == attributes ? this : new Node(this, changed);
  }

  /** This node with those of the annotations that it does not set itself. */
  public Node inheriting(Annotations outer) {
    return withAttributes(attributes.withAll(outer.only().filter(name -> !attributes.has(name))));
  }

  /** Transforms the node's own subgraphs; returns this very node when none of them changes. */
  @SuppressWarnings("ReferenceEquality") // Identity tells cheaply that nothing was touched.
  public Node mapSubgraphs(UnaryOperator<Graph> change) {
    return withAttributes(
        attributes.mapValues(
            value -> {
              if (!(value instanceof Attribute.Subgraph(Graph graph))) {
                return value;
              }
              Graph changed = change.apply(graph);
              return changed == graph ? value : Attribute.of(changed);
            }));
  }

  private Node withHeader(NodeProto.Builder changed) {
    return new Node(id, changed.build(), attributes);
  }

  /** A self-contained message. */
  public NodeProto toProto() {
    return header.toBuilder().addAllAttribute(attributes.toProtos()).build();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Node that
            && header.equals(that.header)
            && attributes.equals(that.attributes));
  }

  @Override
  public int hashCode() {
    return 31 * opType().hashCode() + outputs.hashCode();
  }

  /** The node as messages name it, such as {@code MatMul 'dense'}. */
  @Override
  public String toString() {
    return opType() + " '" + label() + "'";
  }
}
