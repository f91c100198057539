package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks one node against its operator's schema: counts, attributes and element types. */
final class SchemaCheck {
  private final Node node;
  private final OpSchema schema;
  private final List<Problem> problems = new ArrayList<>(0);

  private SchemaCheck(Node node, OpSchema schema) {
    this.node = node;
    this.schema = schema;
  }

  static List<Problem> problems(
      Node node, Map<String, Integer> opsets, List<Optional<Value>> inputs) {
    int opset = opsets.getOrDefault(node.domain(), 1);
    Optional<OpSchema> schema = Schemas.find(node.domain(), node.opType(), opset);
    if (schema.isEmpty() && node.is("LayerNormalization")) {
      // ONNX Runtime's optimiser writes it at any opset, and ONNX Runtime runs it.
      String remedy = "ONNX Runtime accepts it; for other tools, raise the opset with set-opset.";
      return List.of(
          Problem.warning(
              "%s: the standard has this operator only from opset 17, and the model imports opset %s"
                  .formatted(node, opset),
              remedy,
              node.id()));
    }
    if (schema.isEmpty()) {
      return Schemas.versions(node.domain(), node.opType()).stream()
          .limit(1)
          .map(
              first ->
                  "%s: the operator needs opset %s, but the model imports opset %s"
                      .formatted(node, first.sinceVersion(), opset))
          .map(text -> Problem.error(text, "Export the model with a newer opset.", node.id()))
          .toList();
    }
    SchemaCheck check = new SchemaCheck(node, schema.get());
    check.counts();
    check.attributes();
    check.elementTypes(inputs);
    return check.problems;
  }

  private void error(String message, String remedy) {
    problems.add(Problem.error(node + ": " + message, remedy, node.id()));
  }

  private void warning(String message, String remedy) {
    problems.add(Problem.warning(node + ": " + message, remedy, node.id()));
  }

  private void counts() {
    for (int i = 0; i < Math.max(schema.inputs().size(), node.inputs().size()); i++) {
      Optional<OpSchema.Port> port = schema.input(i);
      if (port.isEmpty() && !node.input(i).isEmpty()) {
        error(
            "it takes at most %s input(s), but has %s"
                .formatted(schema.inputs().size(), node.inputs().size()),
            "Disconnect the others.");
        return;
      }
      if (port.isPresent()
          && port.get().arity() == OpSchema.Arity.SINGLE
          && node.input(i).isEmpty()) {
        error("input " + port.get().name() + " is missing", "Connect a tensor to it.");
      }
    }
    if (!node.outputs().isEmpty() && schema.output(node.outputs().size() - 1).isEmpty()) {
      error(
          "it gives at most %s output(s), but has %s"
              .formatted(schema.outputs().size(), node.outputs().size()),
          "");
    }
  }

  private void attributes() {
    for (OpSchema.AttributeSpec spec : schema.attributes()) {
      Optional<Attribute> value = node.attributes().get(spec.name());
      if (value.isEmpty() && spec.required()) {
        error("the attribute '" + spec.name() + "' is missing", "Set it.");
      } else if (value.isPresent() && value.get().type() != spec.type()) {
        error(
            "the attribute '%s' must be %s, not %s"
                .formatted(spec.name(), spec.type(), value.get().type()),
            "Set it again.");
      }
    }
    for (NamedAttribute attribute : node.attributes()) {
      if (!Annotations.isAnnotation(attribute.name())
          && schema.attribute(attribute.name()).isEmpty()) {
        warning(
            "this version of the operator has no attribute '" + attribute.name() + "'",
            "Remove it; other tools may reject the model.");
      }
    }
  }

  private void elementTypes(List<Optional<Value>> inputs) {
    Map<String, ElementType> bound = new HashMap<>();
    for (int i = 0; i < inputs.size(); i++) {
      ElementType type =
          inputs.get(i).map(value -> value.tensorType().type()).orElse(ElementType.UNDEFINED);
      OpSchema.Port port = schema.input(i).orElse(null);
      if (port == null || type == ElementType.UNDEFINED || port.arity() == OpSchema.Arity.MIXED) {
        continue;
      }
      ElementType earlier =
          schema.types().containsKey(port.type()) ? bound.putIfAbsent(port.type(), type) : null;
      if (earlier != null && earlier != type) {
        error(
            "input '%s' is %s, but an earlier input is %s"
                .formatted(node.input(i), type.label(), earlier.label()),
            "Insert a Cast.");
      } else if (earlier == null && !schema.allowedTypes(port).contains(type)) {
        // Only a warning: PopART accepts more than the standard does, floats as indices among it.
        warning(
            "input '%s' is %s, which the standard does not allow for %s"
                .formatted(node.input(i), type.label(), port.name()),
            "Insert a Cast.");
      }
    }
  }
}
