package dev.tilewright.compiler.tune;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.Fixtures;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BoundTest {
  private static final String PIPELINE =
      "tilesPerIpu=64 ipus=3 virtualGraphMode=Auto enablePipelining=true ";

  private static Model layers() {
    ModelBuilder b = new ModelBuilder(13);
    String h = b.input("x", ElementType.FLOAT32, 128, 256);
    for (int i = 0; i < 11; i++) {
      h = b.op("Tanh", b.op("MatMul", h, b.randomWeight("w" + i, 256, 256)));
    }
    b.output(b.node("ReduceMean", h).set("keepdims", 0).output("loss"));
    return b.build();
  }

  /** The bound leaves out only what a faster stage saves while the pipeline fills and empties. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "batchesPerStep=256",
        "loss=loss optimizer.defaultMomentum=0.9 enableGradientAccumulation=true accumulationFactor=256 autoRecomputation=Pipeline"
      })
  void noMoveIsFasterThanItsBoundAndSomeAreRuledOut(String flow) {
    try (Workshop workshop =
        new Workshop(new Design(layers(), Fixtures.settings(PIPELINE + flow)), Goal.DEFAULT)) {
      Situation at = workshop.compile(workshop.start());
      List<String> ruledOut = new ArrayList<>();
      for (Move move : at.moves()) {
        Design design = move.design().get();
        double least = at.bound().leastShare(design);
        workshop
            .attempt(design)
            .ifPresent(
                after ->
                    assertThat((double) after.estimate().cycles() / at.estimate().cycles())
                        .as(move.title())
                        .isGreaterThan(0.997 * least));
        if (least >= 1) {
          ruledOut.add(move.title());
        }
      }

      assertThat(ruledOut).anyMatch(title -> title.startsWith("Move "));
      assertThat(ruledOut.stream().anyMatch(title -> title.startsWith("Serialise MatMul")))
          .isEqualTo(!at.settings().isTraining());
      assertThat(ruledOut.contains("Keep the optimiser state off chip"))
          .isEqualTo(at.settings().isTraining());
    }
  }

  @Test
  void aSearchSaysHowManyDesignsItRuledOut() {
    Tuner.Result result =
        Tuner.tune(
            new Design(layers(), Fixtures.settings(PIPELINE + "batchesPerStep=64")),
            Goal.DEFAULT.withTrials(40),
            Tuner.Progress.NONE);

    assertThat(result.ruledOut()).isPositive();
    assertThat(result.explanation().getFirst())
        .endsWith("; " + result.ruledOut() + " more could not be faster.");
  }
}
