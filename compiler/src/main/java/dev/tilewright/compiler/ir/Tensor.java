package dev.tilewright.compiler.ir;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tensor of the IR, told apart by identity. Most are written once; persistent values, loop
 * variables and the parameters of outlined functions are written again, and then the order of the
 * ops says which version a reader sees.
 */
public final class Tensor extends Numbered {
  private static final Sequence NUMBERS = new Sequence();
  private static final int MOST_IMMEDIATE_ELEMENTS = 16;

  private final String name;
  private final TensorInfo info;
  private final Role role;
  private final boolean dynamic;
  private final @Nullable NdArray known;
  private final Buffer.@Nullable Initial initial;

  private Tensor(
      String name,
      TensorInfo info,
      Role role,
      boolean dynamic,
      @Nullable NdArray known,
      Buffer.@Nullable Initial initial) {
    super(NUMBERS);
    this.name = name;
    this.info = info;
    this.role = role;
    this.dynamic = dynamic;
    this.known = known;
    this.initial = initial;
  }

  public static Tensor activation(String name, TensorInfo info) {
    return of(name, info, Role.ACTIVATION);
  }

  /** A value with no data of its own: zeros if it is persistent and nothing writes it first. */
  public static Tensor of(String name, TensorInfo info, Role role) {
    return new Tensor(name, info, role, false, null, null);
  }

  /** A value whose shape depends on data, with its unknown dimensions given as 1. */
  public static Tensor dynamic(String name, TensorInfo estimate) {
    return new Tensor(name, estimate, Role.ACTIVATION, true, null, null);
  }

  /** A constant that the compiler can read. */
  public static Tensor constant(String name, NdArray data) {
    return new Tensor(
        name,
        data.info(),
        Role.CONSTANT,
        false,
        data,
        new Buffer.Initial(name, data.info(), false, () -> data));
  }

  /** A persistent value whose data is fetched when a session starts. */
  public static Tensor stored(String name, TensorInfo info, Role role, Buffer.Initial initial) {
    return new Tensor(name, info, role, false, null, initial);
  }

  /** An activation of the same type and shape. */
  public Tensor like(String otherName) {
    return new Tensor(otherName, info, Role.ACTIVATION, dynamic, null, null);
  }

  public String name() {
    return name;
  }

  public TensorInfo info() {
    return info;
  }

  public ElementType type() {
    return info.type();
  }

  public Shape shape() {
    return info.shape();
  }

  public int rank() {
    return info.shape().rank();
  }

  public long dim(int axis) {
    return info.shape().dim(axis);
  }

  public Role role() {
    return role;
  }

  public boolean isDynamic() {
    return dynamic;
  }

  /** The elements, where the compiler knows them. */
  public @Nullable NdArray known() {
    return known;
  }

  /** Scalars, shapes and axes that the compiler knows become part of the code that uses them. */
  public boolean isImmediate() {
    return known != null
        && type().isNumeric()
        && info.elements() <= (type().isFloat() ? 1 : MOST_IMMEDIATE_ELEMENTS);
  }

  /** The elements if it is immediate, else none. */
  public List<Double> immediateValues() {
    return isImmediate()
        ? Arrays.stream(requireNonNull(known).toDoubles()).boxed().toList()
        : List.of();
  }

  public Buffer.@Nullable Initial initial() {
    return initial;
  }

  @Override
  public String toString() {
    return name;
  }
}
