package dev.tilewright.compiler;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever is sharded, every weight and every state tensor ends as it does without sharding. */
class ShardingTest {
  private static final String EVERY =
      "TensorLocationSettings.minElementsForReplicatedTensorSharding=0 ";
  private static final String ON = "replicatedTensorSharding=On";

  private static Model normalised() {
    ModelBuilder b = new ModelBuilder(11);
    String h = b.op("MatMul", b.input("x", ElementType.FLOAT32, 4, 5), b.randomWeight("w", 5, 5));
    String variance =
        b.initializer("var", NdArray.ofDoubles(ElementType.FLOAT32, Shape.of(5), 1, 1, 1, 1, 1));
    String y =
        b.node(
                "BatchNormalization",
                h,
                b.randomWeight("scale", 5),
                b.randomWeight("bias", 5),
                b.randomWeight("mean", 5),
                variance)
            .outputs("y", "newMean", "newVar", "savedMean", "savedVar")
            .getFirst();
    b.output(b.node("ReduceMean", b.op("Tanh", y)).set("keepdims", 0).output("loss"));
    return b.build();
  }

  private static Map<String, NdArray> trained(String settings) {
    try (Session session =
        Sessions.open(
            normalised(),
            Fixtures.settings(
                "loss=loss enableReplicatedGraphs=true replicatedGraphCount=2 batchesPerStep=4 optimizer.type=Adam optimizer.defaultEps=0.1 "
                    + settings))) {
      session.run(RunInputs.random(session.dataFlow(), 1));
      return session.readWeights();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "optimizerState" + EVERY + "optimizerStateTensorLocationSettings.location." + ON,
        "weight" + EVERY + "weightTensorLocationSettings.location." + ON,
        "tensorLocationSettingsOverride.Accl2___w." + ON,
        "tensorLocationSettingsOverride.Step___w." + ON,
        "tensorLocationSettingsOverride.mean." + ON
      })
  void shardingChangesNoTrainedValue(String sharding) {
    Map<String, NdArray> sharded = trained(sharding);

    assertThat(requireNonNull(sharded.get("Step___w")).getDouble(0)).isEqualTo(4);
    Fixtures.assertClose(sharded, trained(""));
  }
}
