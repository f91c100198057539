package dev.tilewright.app.window.document;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.compiler.dataset.Forward;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.diff.TensorDiff;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.Insert;
import dev.tilewright.onnx.edit.RenameTensor;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Runs an edited model on random input, and compares its outputs with those of the original.
 *
 * <p>The edits may have renamed tensors, cut a part out or changed the batch size. So the original
 * runs first, and the edited model is fed the original's values of the tensors that are now its
 * inputs, with their rows repeated to fill the batch.
 */
public final class OutputCheck {
  public enum Verdict {
    AGREES,
    DIFFERS,
    /** The original has nothing to compare with. */
    NEW
  }

  /** One output of the edited model. {@code detail} says how it differs, if it does. */
  public record Result(String output, NdArray values, Verdict verdict, String detail) {}

  private static final Tolerance TOLERANCE = new Tolerance(1e-3, 1e-4);
  private static final long SEED = 1;

  private OutputCheck() {}

  /** {@code edits} are those that turned the original's model into the edited one. */
  public static List<Result> run(Snapshot original, List<Edit> edits, Snapshot edited) {
    try (Session session = Sessions.open(edited.model(), Forward.plain(edited.settings()))) {
      DataFlow flow = session.dataFlow();
      var inputs = new LinkedHashMap<>(RunInputs.random(flow, SEED));
      var formerNames = new HashMap<String, String>();
      Stream.concat(inputs.keySet().stream(), flow.anchors().stream().map(DataFlow.Anchor::name))
          .forEach(name -> formerNames.put(name, formerName(name, edits)));
      formerNames.values().removeIf(name -> !original.model().graph().defines(name));
      Map<String, NdArray> reference = reference(original, formerNames.values());
      BiFunction<String, NdArray, Optional<NdArray>> former =
          (name, like) ->
              Optional.ofNullable(formerNames.get(name))
                  .map(reference::get)
                  .flatMap(values -> fitted(values, like.info()));
      boolean comparable =
          inputs.entrySet().stream()
              .allMatch(input -> former.apply(input.getKey(), input.getValue()).isPresent());
      inputs.replaceAll((name, random) -> former.apply(name, random).orElse(random));
      var results = new ArrayList<Result>();
      session
          .run(inputs)
          .forEach(
              (name, values) ->
                  results.add(
                      comparable && formerNames.containsKey(name)
                          ? judge(name, values, former.apply(name, values))
                          : new Result(name, values, Verdict.NEW, "")));
      return results;
    }
  }

  private static Result judge(String name, NdArray values, Optional<NdArray> expected) {
    Optional<String> difference =
        expected.isEmpty()
            ? Optional.of("its shape has changed")
            : TensorDiff.compare(expected.get(), values, TOLERANCE);
    return new Result(
        name,
        values,
        difference.isEmpty() ? Verdict.AGREES : Verdict.DIFFERS,
        difference.orElse(""));
  }

  private static Map<String, NdArray> reference(Snapshot original, Collection<String> tensors) {
    Graph graph = original.model().graph();
    List<String> computed =
        tensors.stream().filter(name -> graph.producer(name).isPresent()).toList();
    if (computed.isEmpty()) {
      return Map.of();
    }
    Settings settings = Forward.anchoring(Forward.plain(original.settings()), computed);
    try (Session session = Sessions.open(original.model(), settings)) {
      var values = new HashMap<>(RunInputs.random(session.dataFlow(), SEED));
      values.putAll(session.run(Map.copyOf(values)));
      return values;
    }
  }

  private static String formerName(String name, List<Edit> edits) {
    String former = name;
    for (Edit edit : edits.reversed()) {
      if (edit instanceof Batch batch) {
        former = formerName(former, batch.edits());
      } else if (edit instanceof RenameTensor rename && rename.to().equals(former)) {
        former = rename.from();
      } else if (edit instanceof Insert insert && insert.output().equals(former)) {
        former = insert.after();
      }
    }
    return former;
  }

  /** The values in another type and batch size, if that is all that differs. */
  private static Optional<NdArray> fitted(NdArray values, TensorInfo wanted) {
    NdArray cast = values.cast(wanted.type());
    Shape shape = values.shape();
    if (shape.equals(wanted.shape())) {
      return Optional.of(cast);
    }
    if (shape.rank() == 0
        || shape.rank() != wanted.shape().rank()
        || cast.size() == 0
        || !shape.withDim(0, wanted.shape().dim(0)).equals(wanted.shape())) {
      return Optional.empty();
    }
    NdArray repeated = NdArray.zeros(wanted);
    for (long i = 0; i < repeated.size(); i++) {
      repeated.setBits(i, cast.getBits(i % cast.size()));
    }
    return Optional.of(repeated);
  }
}
