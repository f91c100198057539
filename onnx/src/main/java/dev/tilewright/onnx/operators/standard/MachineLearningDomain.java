package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.DefinedDomain;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.tensor.Dim;
import java.util.List;

/** The simplest classical learning operators of ai.onnx.ml. */
public final class MachineLearningDomain implements DefinedDomain {
  @Override
  public String name() {
    return "ai.onnx.ml";
  }

  @Override
  public boolean hasKernels() {
    return true;
  }

  @Override
  public void define(Definitions operators) {
    operators.add("Binarizer Imputer Normalizer Scaler", ShapeRule::likeInput);
    operators.shaped("ArrayFeatureExtractor", MachineLearningDomain::features);
    operators.shaped(
        "TreeEnsemble TreeEnsembleRegressor",
        call -> List.of(call.dims(0, 2, 2).get(0), Dim.of(call.integer("n_targets"))));
  }

  private static List<Dim> features(Call call) {
    List<Dim> dims = call.dimsAtLeast(0, 1);
    List<Dim> rows = dims.size() == 1 ? Dims.of(1) : dims.subList(0, dims.size() - 1);
    return Dims.join(rows, List.of(Dims.product(call.dims(1))));
  }
}
