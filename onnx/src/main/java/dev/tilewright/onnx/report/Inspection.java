package dev.tilewright.onnx.report;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.model.DataFile;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A summary of a model: its interface, operators, weights, shapes and problems. */
public final class Inspection {
  /** The version of the JSON form. */
  private static final int VERSION = 1;

  private static final int PROBLEMS_IN_TEXT = 20;

  private final Model model;
  private final ModelShapes shapes;
  private final List<Initializer> stored;
  private final List<TensorInfo> sparse;

  public Inspection(Model model, ModelShapes shapes) {
    this.model = model;
    this.shapes = shapes;
    sparse =
        model.allGraphs().stream()
            .flatMap(graph -> graph.header().getSparseInitializerList().stream())
            .map(Constants::infoOf)
            .filter(info -> TensorType.of(info).sizeProblem().isEmpty())
            .toList();
    // A tensor too large to count is reported among the problems.
    this.stored =
        StoredTensors.of(model).stream()
            .filter(tensor -> TensorType.of(tensor.info()).sizeProblem().isEmpty())
            .toList();
  }

  /** The float values in initialisers and Constant nodes. Integers are shapes and indices. */
  private long parameters() {
    return infos().filter(info -> info.type().isFloat()).mapToLong(TensorInfo::elements).sum();
  }

  private long storedBytes() {
    return infos().mapToLong(TensorInfo::bytes).sum();
  }

  /** Sparse tensors count in full, as they are held on an IPU. */
  private Stream<TensorInfo> infos() {
    return Stream.concat(stored.stream().map(Initializer::info), sparse.stream());
  }

  /** How often each operator occurs, at any depth, the most frequent first. */
  private Map<String, Long> operators() {
    Map<String, Long> counts =
        model.allGraphs().stream()
            .flatMap(graph -> graph.nodes().stream())
            .collect(Collectors.groupingBy(Node::operator, TreeMap::new, Collectors.counting()));
    Map<String, Long> ranked = new LinkedHashMap<>();
    counts.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .forEach(entry -> ranked.put(entry.getKey(), entry.getValue()));
    return ranked;
  }

  /** Each external data file, with whether it can be read. */
  private Map<String, String> dataFiles() {
    Map<String, String> files = new TreeMap<>();
    stored.forEach(
        tensor ->
            tensor
                .payload()
                .dataFile()
                .ifPresent(file -> files.computeIfAbsent(file.location(), _ -> stateOf(file))));
    return files;
  }

  private static String stateOf(DataFile file) {
    try {
      return file.tryOpen()
          ? "present"
          : file.folder().permits(file.location()) ? "missing" : "outside the model's folder";
    } catch (ModelException badName) {
      return "not a valid file name";
    }
  }

  /** One line of JSON. A size is a number, a name or null, and so is a shape of unknown rank. */
  public String toJson() {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("version", VERSION)
            .put("producer", model.producer())
            .put("irVersion", model.irVersion());
    ObjectNode opsets = json.putObject("opsets");
    model.opsets().forEach((domain, version) -> opsets.put(Domains.label(domain), version));
    json.put("nodes", model.graph().nodes().size())
        .put("parameters", parameters())
        .put("storedBytes", storedBytes());
    model.graph().requiredInputs().stream()
        .map(ValueInfo::name)
        .forEach(json.putArray("inputs")::add);
    model.graph().outputs().stream().map(ValueInfo::name).forEach(json.putArray("outputs")::add);
    operators().forEach(json.putObject("operators")::put);
    dataFiles().forEach(json.putObject("dataFiles")::put);
    ObjectNode tensors = json.putObject("tensors");
    shapes.values().forEach((name, value) -> describe(value.type(), tensors.putObject(name)));
    ArrayNode problems = json.putArray("problems");
    for (Problem problem : problems()) {
      ObjectNode entry =
          problems
              .addObject()
              .put("severity", severityOf(problem))
              .put("message", problem.message())
              .put("remedy", problem.remedy());
      problem.nodes().stream()
          .flatMap(id -> model.node(id).stream())
          .map(Node::label)
          .forEach(entry.putArray("nodes")::add);
    }
    return json.toString();
  }

  private static void describe(ValueType type, ObjectNode json) {
    json.put("type", type instanceof TensorType tensor ? tensor.type().label() : type.toString())
        .putNull("shape");
    if (type instanceof TensorType tensor && tensor.hasRank()) {
      ArrayNode shape = json.putArray("shape");
      for (Dim dim : tensor.dims()) {
        switch (dim) {
          case Dim.Fixed(long size) -> shape.add(size);
          case Dim.Symbolic _ -> shape.add(dim.toString());
          case Dim.Unknown _ -> shape.addNull();
        }
      }
    }
  }

  private static String severityOf(Problem problem) {
    return problem.severity().name().toLowerCase(Locale.ROOT);
  }

  /** A report for the terminal; {@code withNodes} adds a line for each node of the main graph. */
  public String toText(boolean withNodes) {
    Graph graph = model.graph();
    List<String> lines = new ArrayList<>();
    lines.add(
        "Producer    "
            + (model.producer().isEmpty() ? "not given" : model.producer())
            + ", IR version "
            + model.irVersion());
    lines.add(
        "Opsets      "
            + model.opsets().entrySet().stream()
                .map(opset -> Domains.label(opset.getKey()) + " " + opset.getValue())
                .collect(Collectors.joining(", ")));
    lines.add(
        String.format(Locale.ROOT, "Nodes       %,d in the main graph", graph.nodes().size()));
    lines.add(
        String.format(
            Locale.ROOT,
            "Parameters  %,d; all stored tensors take %,d bytes",
            parameters(),
            storedBytes()));
    dataFiles()
        .forEach((location, state) -> lines.add("Data file   " + location + " (" + state + ")"));
    section(lines, "Inputs", graph.requiredInputs().stream().map(this::describe).toList());
    section(lines, "Outputs", graph.outputs().stream().map(this::describe).toList());
    section(
        lines,
        "Operators",
        operators().entrySet().stream()
            .map(count -> String.format(Locale.ROOT, "%,7d  %s", count.getValue(), count.getKey()))
            .toList());
    section(
        lines,
        "Nodes",
        withNodes ? graph.nodes().stream().map(this::describe).toList() : List.of());
    List<Problem> problems = problems();
    section(
        lines,
        "Problems",
        problems.isEmpty()
            ? List.of("none")
            : problems.stream()
                .limit(PROBLEMS_IN_TEXT)
                .map(problem -> severityOf(problem) + ": " + problem)
                .toList());
    if (problems.size() > PROBLEMS_IN_TEXT) {
      lines.add("  ... and " + (problems.size() - PROBLEMS_IN_TEXT) + " more; --json lists all");
    }
    return lines.stream().map(PlainText::of).collect(Collectors.joining(System.lineSeparator()));
  }

  private static void section(List<String> lines, String title, List<String> entries) {
    if (!entries.isEmpty()) {
      lines.addAll(List.of("", title));
      entries.forEach(entry -> lines.add("  " + entry));
    }
  }

  private String describe(ValueInfo value) {
    ValueType inferred = shapes.type(value.name());
    boolean addsSomething =
        !inferred.equals(value.type())
            && value.tensorType().filter(TensorType::hasRank).isPresent();
    return value.name()
        + "  "
        + inferred
        + (addsSomething ? "  (declared " + value.type() + ")" : "");
  }

  private String describe(Node node) {
    return node
        + " -> "
        + node.outputs().stream()
            .filter(output -> !output.isEmpty())
            .map(output -> output + " " + shapes.type(output))
            .collect(Collectors.joining(", "));
  }

  private List<Problem> problems() {
    return AlikeWarnings.merged(shapes.problems());
  }
}
