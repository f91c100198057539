package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What inference knows about a tensor: its type and, when it is a small constant, its contents. */
public final class Value {
  public static final Value UNKNOWN = of(ValueType.UNKNOWN);

  private final ValueType type;
  private final @Nullable NdArray constant;
  private final @Nullable List<Dim> entries;
  private final @Nullable List<Value> members;
  private int hash;

  private Value(
      ValueType type,
      @Nullable NdArray constant,
      @Nullable List<Dim> entries,
      @Nullable List<Value> members) {
    this.members = members;
    this.type = type;
    this.constant = constant;
    this.entries = entries;
  }

  public static Value of(ValueType type) {
    return new Value(type, null, null, null);
  }

  public static Value of(TensorInfo info) {
    return of(TensorType.of(info));
  }

  public static Value of(NdArray constant) {
    return new Value(TensorType.of(constant.info()), constant, null, null);
  }

  /** An integer tensor of static shape whose elements are sizes, perhaps only partly known. */
  public static Value ofEntries(TensorInfo info, List<Dim> entries) {
    if (entries.stream().allMatch(Dim::isFixed)) {
      return of(
          NdArray.ofLongs(
              info.type(), info.shape(), entries.stream().mapToLong(Dim::size).toArray()));
    }
    return new Value(TensorType.of(info), null, List.copyOf(entries), null);
  }

  public ValueType type() {
    return type;
  }

  /** The type as a tensor; one of unknown type and rank when this is not known to be a tensor. */
  public TensorType tensorType() {
    return type instanceof TensorType tensor ? tensor : TensorType.unranked(ElementType.UNDEFINED);
  }

  /** The element type and shape, when both are fully known. */
  public Optional<TensorInfo> info() {
    return constant != null ? Optional.of(constant.info()) : type.info();
  }

  public boolean isStatic() {
    return info().isPresent();
  }

  /** The one element of a constant that has one. */
  Optional<Long> scalar() {
    return constant().filter(array -> array.size() == 1).map(array -> array.getLong(0));
  }

  public Optional<NdArray> constant() {
    return Optional.ofNullable(constant);
  }

  /** The elements of a partly known integer tensor, such as the shape [batch, 768]. */
  Optional<List<Dim>> symbolicEntries() {
    return Optional.ofNullable(entries);
  }

  /** This sequence, with what is known of each of its members. */
  public Value withMembers(List<Value> known) {
    return new Value(type, null, null, known);
  }

  public Optional<List<Value>> members() {
    return Optional.ofNullable(members);
  }

  /** Whether comparing it is quick: it is no known sequence, and has few known elements. */
  boolean isSmall() {
    return members == null && (constant == null || constant.size() <= Call.MAX_ENTRIES);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Value that
            && type.equals(that.type)
            && Objects.equals(constant, that.constant)
            && Objects.equals(entries, that.entries)
            && Objects.equals(members, that.members));
  }

  @Override
  public int hashCode() {
    if (hash == 0) {
      hash = Objects.hash(type, constant, entries);
    }
    return hash;
  }

  @Override
  public String toString() {
    return constant != null ? constant.toString() : type + (entries == null ? "" : " " + entries);
  }
}
