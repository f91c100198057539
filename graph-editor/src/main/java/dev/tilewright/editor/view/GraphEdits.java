package dev.tilewright.editor.view;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Location;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.diagram.Search;
import dev.tilewright.editor.diagram.Wire;
import dev.tilewright.editor.picture.WireStretch;
import dev.tilewright.onnx.build.LayerKind;
import dev.tilewright.onnx.edit.AddNode;
import dev.tilewright.onnx.edit.AddOutput;
import dev.tilewright.onnx.edit.Addresses;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Bypass;
import dev.tilewright.onnx.edit.Connect;
import dev.tilewright.onnx.edit.Delete;
import dev.tilewright.onnx.edit.Duplicate;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.Extract;
import dev.tilewright.onnx.edit.Fragments;
import dev.tilewright.onnx.edit.Insert;
import dev.tilewright.onnx.edit.Paste;
import dev.tilewright.onnx.edit.RemoveInitializer;
import dev.tilewright.onnx.edit.RemoveInput;
import dev.tilewright.onnx.edit.RemoveOutput;
import dev.tilewright.onnx.edit.Reorder;
import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.LocalFunction;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.schema.OpSchema;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Turns gestures on the selection into edits. Each method is one undo step, or throws. */
public final class GraphEdits implements EditReceiver {
  /** Asks for the sizes of a layer, in place of adding its operator without weights. */
  public interface LayerPrompt {
    /** {@code bare} adds just the operator after all. */
    void ask(LayerKind kind, String after, Runnable bare);
  }

  private LayerPrompt layers = (_, _, bare) -> bare.run();
  private final GraphViewModel graph;
  private final EditReceiver document;

  public GraphEdits(GraphViewModel graph, EditReceiver document) {
    this.graph = graph;
    this.document = document;
  }

  @Override
  public Model model() {
    return document.model();
  }

  @Override
  public void apply(Edit edit) {
    document.apply(edit);
  }

  public void setLayerPrompt(LayerPrompt prompt) {
    layers = prompt;
  }

  /** Applies an edit, and selects a part that it makes. */
  public void apply(Edit edit, Part made) {
    apply(edit);
    graph.revealInNext(List.of(made));
  }

  /** Applies an edit, and selects the nodes that it adds. */
  public void applyAndSelectNew(Edit edit) {
    // Ids only grow, so the new nodes are those with a later one than this.
    NodeId before = NodeId.fresh();
    apply(edit);
    graph.revealInNext(
        nodeIds().filter(id -> id.compareTo(before) > 0).<Part>map(Part.Op::new).toList());
  }

  public String address(Node node) {
    return Addresses.in(model()).of(node.id());
  }

  /** The address of a value in the picture, which may belong to a body. */
  public String address(String tensor) {
    return graph
        .values()
        .user(tensor)
        .map(node -> Addresses.in(model()).ofTensor(node.id(), tensor))
        .orElseGet(() -> graphAddress().isEmpty() ? tensor : graphAddress() + " > " + tensor);
  }

  /** The address of the graph that defines a value. */
  public String graphDefining(String tensor) {
    String address = address(tensor);
    return address.equals(tensor)
        ? ""
        : address.substring(0, address.length() - (" > " + tensor).length());
  }

  /** The address of the graph on show. */
  public String graphAddress() {
    List<Location.Step> steps = graph.shown().location().steps();
    if (steps.isEmpty()) {
      return "";
    }
    Location.Step last = steps.getLast();
    Addresses addresses = Addresses.in(model());
    return last.attribute().isEmpty()
        ? addresses.ofFunction(model().node(last.node()).flatMap(model()::function).orElseThrow())
        : addresses.ofSubgraph(last.node(), last.attribute());
  }

  /** Gives names that no graph of the model has yet. */
  public UnaryOperator<String> freshNames() {
    List<Names> all =
        Stream.concat(
                Stream.of(model().graph()), model().functions().stream().map(LocalFunction::body))
            .map(Names::in)
            .toList();
    return wanted -> {
      String name = all.getFirst().fresh(wanted);
      while (isTakenInAFunction(all, name)) {
        name = all.getFirst().fresh(wanted);
      }
      return name;
    };
  }

  /**
   * Adds an operator that reads the selected node or value, if one is selected. After an output, it
   * becomes the output.
   */
  public void addAfterSelection(OpSchema operator) {
    Optional<String> source = selectedTensor().filter(_ -> !operator.inputs().isEmpty());
    if (source.isEmpty()) {
      add(operator, List.of(), graphAddress());
    } else if (graph.selectedPart().filter(Part.Output.class::isInstance).isPresent()) {
      asLayerOr(
          operator, source.get(), () -> insert(operator, address(source.get()), Optional.empty()));
    } else {
      String home = graphDefining(source.get());
      asLayerOr(
          operator,
          source.get(),
          () -> add(operator, List.of(source.get()), home.isEmpty() ? graphAddress() : home));
    }
  }

  private void asLayerOr(OpSchema operator, String after, Runnable bare) {
    boolean holdsIds =
        graph.shown().subject().shapes().value(after).tensorType().type().isInteger();
    Stream.of(LayerKind.values())
        .filter(
            kind ->
                kind.operator().equals(operator.name())
                    && operator.domain().isEmpty()
                    && (kind == LayerKind.EMBEDDING) == holdsIds
                    && model().graph().defines(after))
        .findFirst()
        .ifPresentOrElse(kind -> layers.ask(kind, after, bare), bare);
  }

  private void insert(OpSchema operator, String after, Optional<String> reader) {
    applyAndSelectNew(
        new Insert(
            after,
            operator.name(),
            freshNames().apply(operator.name().toLowerCase(Locale.ROOT)),
            Attributes.EMPTY,
            operator.domain(),
            List.of(),
            reader));
  }

  /** Adds an operator on a wire, or unconnected if it was dropped on none. */
  public void drop(OpSchema operator, Optional<WireStretch> onto) {
    if (onto.isEmpty() || operator.inputs().isEmpty()) {
      add(operator, List.of(), graphAddress());
      return;
    }
    Wire wire = onto.get().wire();
    Diagram diagram = graph.diagram();
    String tensor = diagram.outletOf(wire).tensor();
    Node producer = diagram.cards().get(wire.from()).node();
    Node reader = diagram.cards().get(wire.to()).node();
    boolean oneOfMany =
        diagram.wiresOutOf(wire.from()).stream().filter(w -> w.signal() == wire.signal()).count()
            > 1;
    boolean forThisReader =
        oneOfMany
            && wire.input() >= 0
            && graph.picture().figureOf(wire.to()).card().node() != null
            && onto.get().arrives();
    String after =
        producer == null ? address(tensor) : Addresses.in(model()).ofTensor(producer.id(), tensor);
    if (forThisReader) {
      insert(operator, after, Optional.ofNullable(reader).map(this::address));
    } else {
      asLayerOr(operator, tensor, () -> insert(operator, after, Optional.empty()));
    }
  }

  /** Connects a value to an input. {@code moved} is the wire that this replaces, if any. */
  public void connect(String tensor, Node reader, int input, Optional<Wire> moved) {
    Connect connect = new Connect(address(reader), input, tensor);
    Optional<Connect> release = moved.map(this::release);
    if (release
        .filter(old -> old.node().equals(connect.node()) && old.input() == input)
        .isEmpty()) {
      apply(
          release.isEmpty()
              ? connect
              : new Batch("Move the wire of '" + tensor + "'", List.of(release.get(), connect)));
    }
  }

  public void disconnect(Wire wire) {
    apply(release(wire));
  }

  /** Makes an output of the graph give another value, in the same place among the outputs. */
  public void replaceOutput(String output, String tensor) {
    if (!output.equals(tensor)) {
      List<String> order =
          model().graph().outputs().stream()
              .map(ValueInfo::name)
              .map(n -> n.equals(output) ? tensor : n)
              .toList();
      apply(
          new Batch(
              "Output '" + tensor + "' instead of '" + output + "'",
              List.of(
                  new AddOutput(tensor), new RemoveOutput(output), new Reorder(List.of(), order))));
    }
  }

  /** Deletes the selected nodes, inputs, outputs and weights, and disconnects selected edges. */
  public void delete() {
    var edits = new ArrayList<Edit>();
    for (Part part : graph.selection().get()) {
      switch (part) {
        case Part.Output(String name) -> edits.addFirst(new RemoveOutput(name));
        case Part.Input(String name) -> edits.add(new RemoveInput(name));
        case Part.Tensor(String name) -> edits.addAll(removal(name));
        case Part.Op _, Part.Group _ -> {}
      }
    }
    if (!graph.selectedNodes().isEmpty()) {
      edits.add(new Delete(selectedAddresses()));
    }
    applyAll("Delete the selection", edits);
  }

  public void bypass() {
    // From the last to the first, as bypassing the node before an output renames its producer's.
    Model scratch = model();
    var edits = new ArrayList<Edit>();
    for (Node node : graph.selectedNodes().reversed()) {
      if (scratch.node(node.id()).isPresent()) {
        edits.add(new Bypass(Addresses.in(scratch).of(node.id())));
        scratch = edits.getLast().apply(scratch);
      }
    }
    applyAll("Bypass " + Units.counted(edits.size(), "node"), edits);
  }

  public void duplicate() {
    applyAndSelectNew(new Duplicate(Addresses.in(model()).of(outermostSelected())));
  }

  /** The selected nodes with their weights, as a model that {@link #paste} takes. */
  public Model copy() {
    return Fragments.copy(model(), outermostSelected());
  }

  public void paste(Model fragment) {
    applyAndSelectNew(new Paste(fragment, graphAddress()));
  }

  /** The selected value, input or output, or the first output of the selected node. */
  public Optional<String> selectedTensor() {
    return graph
        .selectedPart()
        .flatMap(
            part ->
                switch (part) {
                  case Part.Tensor(String name) -> Optional.of(name);
                  case Part.Input(String name) -> Optional.of(name);
                  case Part.Op(NodeId id) -> model().node(id).flatMap(Node::firstOutput);
                  case Part.Output(String name) -> Optional.of(name);
                  case Part.Group _ -> Optional.empty();
                });
  }

  /**
   * The cut round the selection: the values that enter it, and those that leave it or end in it.
   */
  public Extract selectionCut() {
    Diagram diagram = graph.diagram();
    BitSet inside = diagram.cardsOf(graph.selection().get());
    inside.and(Search.nodesWhere(diagram, _ -> true));
    var inputs = new LinkedHashSet<String>();
    var outputs = new LinkedHashSet<String>();
    for (int card : inside.stream().toArray()) {
      diagram.wiresInto(card).stream()
          .filter(wire -> !inside.get(wire.from()))
          .forEach(wire -> inputs.add(diagram.outletOf(wire).tensor()));
      List<Wire> leaving = diagram.wiresOutOf(card);
      leaving.stream()
          .filter(wire -> !inside.get(wire.to()))
          .forEach(wire -> outputs.add(diagram.outletOf(wire).tensor()));
      if (leaving.isEmpty()) {
        diagram.cards().get(card).outlets().forEach(outlet -> outputs.add(outlet.tensor()));
      }
    }
    return new Extract(List.copyOf(inputs), List.copyOf(outputs));
  }

  private static boolean isTakenInAFunction(List<Names> all, String name) {
    return all.stream().skip(1).anyMatch(names -> names.isTaken(name));
  }

  private void add(OpSchema operator, List<String> inputs, String graphAddress) {
    UnaryOperator<String> fresh = freshNames();
    long needed =
        Math.max(
            1,
            operator.outputs().stream()
                .filter(port -> port.arity() == OpSchema.Arity.SINGLE)
                .count());
    List<String> outputs =
        LongStream.range(0, needed)
            .mapToObj(_ -> fresh.apply(operator.name().toLowerCase(Locale.ROOT)))
            .toList();
    applyAndSelectNew(
        new AddNode(
            operator.name(),
            operator.domain(),
            "",
            inputs,
            outputs,
            Attributes.EMPTY,
            graphAddress));
  }

  private Connect release(Wire wire) {
    return new Connect(
        address(requireNonNull(graph.diagram().cards().get(wire.to()).node())), wire.input(), "");
  }

  private List<Edit> removal(String tensor) {
    if (graph.values().weight(tensor).isPresent()) {
      boolean isInitializer =
          model().allGraphs().stream().anyMatch(g -> g.initializer(tensor).isPresent());
      return List.of(
          isInitializer
              ? new RemoveInitializer(address(tensor))
              : new Delete(List.of(address(tensor))));
    }
    Diagram diagram = graph.diagram();
    return graph.values().source(tensor).stream()
        .boxed()
        .flatMap(card -> diagram.wiresOutOf(card).stream())
        .filter(wire -> wire.input() >= 0 && diagram.outletOf(wire).tensor().equals(tensor))
        .<Edit>map(
            wire ->
                diagram.cards().get(wire.to()).node() == null
                    ? new RemoveOutput(address(tensor))
                    : release(wire))
        .toList();
  }

  private void applyAll(String title, List<Edit> edits) {
    if (!edits.isEmpty()) {
      apply(edits.size() == 1 ? edits.getFirst() : new Batch(title, edits));
    }
  }

  private List<String> selectedAddresses() {
    return Addresses.in(model()).of(graph.selectedNodes().stream().map(Node::id).toList());
  }

  /** The selected nodes, less those in the body of one that is selected itself. */
  private List<NodeId> outermostSelected() {
    List<Node> nodes = graph.selectedNodes();
    Set<NodeId> nested =
        nodes.stream()
            .flatMap(node -> node.attributes().subgraphs().values().stream())
            .flatMap(body -> body.withNestedGraphs().stream())
            .flatMap(body -> body.nodes().stream())
            .map(Node::id)
            .collect(toSet());
    return nodes.stream().map(Node::id).filter(id -> !nested.contains(id)).toList();
  }

  private Stream<NodeId> nodeIds() {
    return model().allGraphs().stream().flatMap(one -> one.nodes().stream()).map(Node::id);
  }
}
