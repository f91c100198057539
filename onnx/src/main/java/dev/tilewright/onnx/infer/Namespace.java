package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.ModelException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the tensor names of one graph stand for, with those of the graphs around it behind them. */
public class Namespace<T> {
  private final Map<String, T> own;
  private final Function<String, Optional<T>> outer;

  /** Of a graph that sees no other. It defines its names in the given map. */
  public Namespace(Map<String, T> own) {
    this.own = own;
    outer = _ -> Optional.empty();
  }

  public Namespace(Function<String, Optional<T>> outer) {
    own = new HashMap<>();
    this.outer = outer;
  }

  /** The empty name, of an omitted output, is not defined. */
  public void define(String name, T tensor) {
    if (!name.isEmpty()) {
      own.put(name, tensor);
    }
  }

  /** Defines as many names as have a tensor. */
  public void define(List<String> names, List<? extends @Nullable T> tensors) {
    for (int i = 0; i < Math.min(names.size(), tensors.size()); i++) {
      T tensor = tensors.get(i);
      if (tensor != null) {
        define(names.get(i), tensor);
      }
    }
  }

  /** Defines a name unless this graph itself has done so. */
  public void defineOnce(String name, Supplier<T> tensor) {
    own.computeIfAbsent(name, _ -> tensor.get());
  }

  public Optional<T> find(String name) {
    T tensor = own.get(name);
    return tensor != null ? Optional.of(tensor) : outer.apply(name);
  }

  public T get(String name) {
    return find(name).orElseThrow(() -> undefined(name));
  }

  private static ModelException undefined(String name) {
    return new ModelException(
        "Tensor '" + name + "' is read, but nothing defines it", "Connect or remove its readers.");
  }

  /** The tensors of some names, with null for an omitted one. */
  public List<@Nullable T> operands(List<String> names) {
    List<@Nullable T> operands = new ArrayList<>(names.size());
    names.forEach(name -> operands.add(name.isEmpty() ? null : get(name)));
    return operands;
  }
}
