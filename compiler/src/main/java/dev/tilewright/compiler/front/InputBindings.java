package dev.tilewright.compiler.front;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.Spelling;
import dev.tilewright.onnx.infer.Bindings;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.SizeNames;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Reads the settings that bind a model's inputs. */
public final class InputBindings {
  private InputBindings() {}

  /**
   * The bindings for inspecting a model, in which an unbound dimension stays symbolic.
   *
   * @throws SettingsException when a key names nothing in the model
   */
  public static Bindings of(Model model, Settings given) {
    Settings settings = ImpliedSizes.completed(model, given);
    Map<String, ValueInfo> inputs = new LinkedHashMap<>();
    model.graph().inputs().forEach(input -> inputs.put(input.name(), input));
    Set<String> symbols = new LinkedHashSet<>();
    inputs
        .values()
        .forEach(
            input -> declaredDims(input).forEach(dim -> symbolOf(dim).ifPresent(symbols::add)));
    settings
        .all(InputOptions.DIMS)
        .keySet()
        .forEach(name -> require(InputOptions.DIMS, name, symbols, "symbolic dimension"));
    Map<String, Shape> shapes = new LinkedHashMap<>();
    settings
        .all(InputOptions.SHAPES)
        .forEach(
            (name, dims) -> {
              if (!UnknownResults.isOne(name, model)) {
                require(InputOptions.SHAPES, name, inputs.keySet(), "input");
                shapes.put(name, Shape.of(dims));
              }
            });
    Map<String, NdArray> values = new LinkedHashMap<>();
    settings
        .all(InputOptions.VALUES)
        .forEach(
            (name, numbers) -> {
              require(InputOptions.VALUES, name, inputs.keySet(), "input");
              values.put(name, pinned(requireNonNull(inputs.get(name)), numbers, settings));
            });
    return new Bindings(settings.all(InputOptions.DIMS), shapes, values, false);
  }

  /**
   * The settings, with each size that they and the model leave open read off the trailing axes of
   * some data.
   */
  public static Settings completedFrom(Map<String, NdArray> data, Model model, Settings given) {
    Settings settings = given;
    for (ValueInfo input : model.graph().requiredInputs()) {
      NdArray array = data.get(input.name());
      List<Dim> dims = declaredDims(input);
      if (array == null
          || array.shape().rank() < dims.size()
          || given.find(InputOptions.SHAPES, input.name()).isPresent()) {
        continue;
      }
      Shape each =
          input.tensorType().filter(TensorType::hasRank).isPresent()
              ? array.shape().slice(array.shape().rank() - dims.size(), array.shape().rank())
              : array.shape();
      for (int axis = 0; axis < dims.size(); axis++) {
        Optional<String> symbol = symbolOf(dims.get(axis));
        if (symbol.isPresent() && settings.find(InputOptions.DIMS, symbol.get()).isEmpty()) {
          settings = settings.with(InputOptions.DIMS, symbol.get(), each.dim(axis));
        }
      }
      // Some exporters give every open axis one name, which then says nothing about their sizes.
      boolean hasPlaceholder =
          dims.stream()
              .anyMatch(
                  dim ->
                      !dim.isFixed()
                          && Collections.frequency(dims, dim) > 1
                          && sizeOf(dim, given).isEmpty());
      if (dims.size() != each.rank()
          || hasPlaceholder
          || dims.stream().anyMatch(Dim.Unknown.class::isInstance)) {
        settings = settings.with(InputOptions.SHAPES, input.name(), each.toList());
      }
    }
    return settings;
  }

  static Optional<Long> sizeOf(Dim dim, Settings settings) {
    return dim.isFixed()
        ? Optional.of(dim.size())
        : symbolOf(dim)
            .flatMap(
                symbol ->
                    SizeNames.evaluate(symbol, part -> settings.find(InputOptions.DIMS, part)));
  }

  static String keyFor(ValueInfo input, Dim open) {
    return symbolOf(open)
        .map(InputOptions.DIMS::keyFor)
        .orElse(InputOptions.SHAPES.keyFor(input.name()));
  }

  /** The type and shape of an input, reporting each dimension that had to be taken as 1. */
  static TensorInfo infoOf(ValueInfo input, Settings settings, Consumer<String> unbound) {
    TensorType type =
        input
            .tensorType()
            .filter(tensor -> tensor.type().isNumeric() || tensor.type() == ElementType.BOOL)
            .orElseThrow(
                () ->
                    new ModelException(
                        "Input '"
                            + input.name()
                            + "' is "
                            + input.type()
                            + ", but an IPU takes only tensors of numbers",
                        "Give the model tensor inputs."));
    Optional<List<Long>> whole = settings.find(InputOptions.SHAPES, input.name());
    if (whole.isPresent()) {
      return new TensorInfo(type.type(), Shape.of(whole.get()));
    }
    if (!type.hasRank()) {
      throw new ModelException(
          "Input '" + input.name() + "' has no declared shape",
          "Set " + InputOptions.SHAPES.keyFor(input.name()) + ".");
    }
    List<Long> dims = new ArrayList<>();
    for (Dim dim : type.dims()) {
      Optional<Long> size = sizeOf(dim, settings);
      if (size.isEmpty()) {
        unbound.accept(keyFor(input, dim));
      }
      dims.add(size.orElse(1L));
    }
    return new TensorInfo(type.type(), Shape.of(dims));
  }

  private static NdArray pinned(ValueInfo input, List<Double> numbers, Settings settings) {
    boolean sized =
        settings.find(InputOptions.SHAPES, input.name()).isPresent()
            || input.tensorType().filter(TensorType::hasRank).isPresent();
    List<String> unbound = new ArrayList<>();
    TensorInfo info =
        infoOf(
            input,
            sized
                ? settings
                : settings.with(InputOptions.SHAPES, input.name(), List.of((long) numbers.size())),
            unbound::add);
    if (unbound.size() == 1 && info.shape().rank() == 1) {
      info = info.withShape(Shape.of(numbers.size()));
    }
    if (numbers.size() != 1 && numbers.size() != info.elements()) {
      throw new SettingsException(
          InputOptions.VALUES.keyFor(input.name())
              + " has "
              + numbers.size()
              + " values, but the input's shape "
              + info.shape()
              + " holds "
              + info.elements());
    }
    NdArray array = NdArray.zerosOnHeap(info);
    for (int i = 0; i < info.elements(); i++) {
      array.setDouble(i, numbers.get(i % numbers.size()));
    }
    return array;
  }

  private static List<Dim> declaredDims(ValueInfo input) {
    return input.tensorType().filter(TensorType::hasRank).map(TensorType::dims).orElse(List.of());
  }

  private static Optional<String> symbolOf(Dim dim) {
    return dim instanceof Dim.Symbolic symbolic
        ? Optional.of(symbolic.names().getFirst())
        : Optional.empty();
  }

  private static void require(Option<?> family, String name, Set<String> known, String what) {
    if (!known.contains(name)) {
      throw new SettingsException(
          family.keyFor(name)
              + ": the model has no "
              + what
              + " '"
              + name
              + "'"
              + Spelling.nearest(name, known)
                  .map(nearest -> "; did you mean '" + nearest + "'?")
                  .orElse(""));
    }
  }
}
