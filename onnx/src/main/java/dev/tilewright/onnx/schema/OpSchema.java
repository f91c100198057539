package dev.tilewright.onnx.schema;

import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.proto.AttributeProto.AttributeType;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The signature of one version of an operator.
 *
 * @param sinceVersion the opset that introduced this version
 * @param defaults the attributes that have a value when they are left out
 * @param types the element types that each type variable, such as {@code T}, may stand for
 */
public record OpSchema(
    String domain,
    String name,
    int sinceVersion,
    boolean deprecated,
    Family family,
    String summary,
    List<Port> inputs,
    List<Port> outputs,
    List<AttributeSpec> attributes,
    Attributes defaults,
    Map<String, Set<ElementType>> types) {

  /** How many tensors a port takes. Those of a {@code MIXED} port may differ in type. */
  public enum Arity {
    SINGLE,
    OPTIONAL,
    VARIADIC,
    MIXED
  }

  /** An input or output; {@code type} is a type variable or the label of an element type. */
  public record Port(String name, String type, Arity arity) {
    public boolean repeats() {
      return arity == Arity.VARIADIC || arity == Arity.MIXED;
    }
  }

  /** An attribute that the operator understands. */
  public record AttributeSpec(
      String name, AttributeType type, boolean required, Optional<Attribute> defaultValue) {}

  /** The port of the input at a position; empty when the operator takes fewer. */
  public Optional<Port> input(int index) {
    return portAt(inputs, index);
  }

  /** The port of the output at a position; empty when the operator gives fewer. */
  public Optional<Port> output(int index) {
    return portAt(outputs, index);
  }

  public Optional<AttributeSpec> attribute(String attributeName) {
    return attributes.stream().filter(spec -> spec.name().equals(attributeName)).findFirst();
  }

  /** The element types that a port accepts; empty for a port that takes no plain tensor. */
  public Set<ElementType> allowedTypes(Port port) {
    Set<ElementType> allowed = types.get(port.type());
    return allowed != null
        ? allowed
        : ElementType.fromLabel(port.type()).map(Set::of).orElse(Set.of());
  }

  private static Optional<Port> portAt(List<Port> ports, int index) {
    if (index < ports.size()) {
      return Optional.of(ports.get(index));
    }
    return !ports.isEmpty() && ports.getLast().repeats()
        ? Optional.of(ports.getLast())
        : Optional.empty();
  }
}
