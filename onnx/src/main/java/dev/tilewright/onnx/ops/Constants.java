package dev.tilewright.onnx.ops;

import com.google.protobuf.ByteString;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.proto.AttributeProto;
import dev.tilewright.onnx.proto.SparseTensorProto;
import dev.tilewright.onnx.proto.TensorProto;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;

/** Gives the several ways of storing a constant one form. */
public final class Constants {
  private Constants() {}

  /** The tensor of a Constant node, named after its output. Empty for any other node. */
  public static Optional<Initializer> of(Node node) {
    return node.is("Constant")
        ? of(node.attributes()).map(value -> value.withName(node.output(0)))
        : Optional.empty();
  }

  /** The Constant node that gives a tensor under its name. */
  public static Node node(Initializer tensor) {
    return Node.of(
        Domains.ONNX,
        "Constant",
        List.of(),
        List.of(tensor.name()),
        Attributes.EMPTY.with("value", new Attribute.Tensor(tensor)));
  }

  /** The tensor that the attributes of a Constant hold; empty when they hold none. */
  public static Optional<Initializer> of(Attributes attributes) {
    for (NamedAttribute attribute : attributes) {
      if (attribute.name().startsWith("value") || attribute.name().equals("sparse_value")) {
        return tensorOf(attribute);
      }
    }
    return Optional.empty();
  }

  private static Optional<Initializer> tensorOf(NamedAttribute attribute) {
    return Optional.ofNullable(
        switch (attribute.value()) {
          case Attribute.Tensor(Initializer tensor) -> tensor;
          case Attribute.Int(long value) ->
              Initializer.of("", NdArray.ofLongs(Shape.SCALAR, value));
          case Attribute.Real(float value) ->
              Initializer.of("", NdArray.ofFloats(Shape.SCALAR, value));
          case Attribute.Ints(List<Long> values) ->
              Initializer.of(
                  "", NdArray.vector(values.stream().mapToLong(Long::longValue).toArray()));
          case Attribute.Reals(List<Float> values) ->
              Initializer.of(
                  "",
                  NdArray.ofDoubles(
                      ElementType.FLOAT32,
                      Shape.of(values.size()),
                      values.stream().mapToDouble(Float::doubleValue).toArray()));
          case Attribute.Text _ -> strings(List.of(attribute.header().getS()), Shape.SCALAR);
          case Attribute.Texts(List<String> values) ->
              strings(attribute.header().getStringsList(), Shape.of(values.size()));
          case Attribute.Opaque(AttributeProto proto) when proto.hasSparseTensor() ->
              dense(proto.getSparseTensor());
          default -> null;
        });
  }

  private static Initializer strings(List<ByteString> values, Shape shape) {
    return Initializer.of(
        TensorProto.newBuilder()
            .setDataType(ElementType.STRING.onnxCode())
            .addAllDims(shape.toList())
            .addAllStringData(values)
            .build());
  }

  /** The type and shape of a sparse tensor. */
  public static TensorInfo infoOf(SparseTensorProto sparse) {
    return new TensorInfo(
        ElementType.fromOnnxCode(sparse.getValues().getDataType()), Shape.of(sparse.getDimsList()));
  }

  /** A sparse tensor with its zeros filled in. */
  public static Initializer dense(SparseTensorProto sparse) {
    try {
      return fill(sparse);
    } catch (IllegalArgumentException | ArithmeticException | IndexOutOfBoundsException e) {
      throw new ModelException(
          "The sparse tensor '" + sparse.getValues().getName() + "' is damaged: " + e.getMessage(),
          "",
          e);
    }
  }

  private static Initializer fill(SparseTensorProto sparse) {
    NdArray values = Initializer.of(sparse.getValues()).load();
    NdArray indices = Initializer.of(sparse.getIndices()).load();
    NdArray dense = NdArray.zeros(infoOf(sparse));
    // Indices are either flat positions or one row of coordinates per value.
    long[] strides = indices.shape().rank() == 2 ? dense.shape().strides() : new long[] {1};
    for (long i = 0; i < values.size(); i++) {
      long position = 0;
      for (int axis = 0; axis < strides.length; axis++) {
        position += indices.getLong(i * strides.length + axis) * strides[axis];
      }
      dense.setBits(position, values.getBits(i));
    }
    return Initializer.of(sparse.getValues().getName(), dense);
  }
}
