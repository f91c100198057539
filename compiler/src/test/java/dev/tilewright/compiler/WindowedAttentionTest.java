package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Attention that sees only some keys costs what a program of fixed shapes would. */
class WindowedAttentionTest {
  private static final String DENSE = "score the whole cache";

  /** Eight heads that share two of keys, whose total length is a run's to give. */
  private static Model layer(
      long batch, long tokens, long rows, long depth, long window, boolean slides) {
    ModelBuilder b = new ModelBuilder(21);
    String x = b.input("x", ElementType.FLOAT32, batch, tokens, 32);
    String last = b.input("last", ElementType.INT32, batch);
    List<String> results =
        b.custom(
                Domains.MICROSOFT,
                "GroupQueryAttention",
                b.op("MatMul", x, b.randomWeight("qkv", 32, 12 * depth)),
                "",
                "",
                b.input("past.key", ElementType.FLOAT32, batch, 2, rows, depth),
                b.input("past.value", ElementType.FLOAT32, batch, 2, rows, depth),
                last,
                b.input("total", ElementType.INT32))
            .set("num_heads", 8)
            .set("kv_num_heads", 2)
            .set("local_window_size", window)
            .set("sliding_window_cache", slides ? 1 : 0)
            .outputs("mixed", "present.key", "present.value");
    b.output(results.toArray(String[]::new));
    return b.build();
  }

  private static long attentionCycles(Profile profile) {
    return profile.ops().stream()
        .filter(op -> op.type().equals("GroupQueryAttention"))
        .mapToLong(op -> op.cycles().total())
        .sum();
  }

  @ParameterizedTest
  @CsvSource({
    "3, 3, ''",
    "5, 3, ''",
    "2, 1, ''",
    "4, 3, tensorParallel=2",
    "512, 3, tensorParallel=2"
  })
  void aRingOrABandGivesWhatALongCacheWithAMaskDoes(long rows, long window, String more) {
    String carried = "target=toy" + Decoders.CARRIED;
    try (Session masked = Sessions.open(layer(2, 1, 16, 8, window, false), settings(carried));
        Session bounded =
            Sessions.open(layer(2, 1, rows, 8, window, rows < 16), settings(carried + more))) {
      for (int step = 0; step < 10; step++) {
        // The second sequence starts again, so the two are not full at the same steps.
        NdArray last = NdArray.ofLongs(ElementType.INT32, Shape.of(2), step, Math.max(0, step - 2));
        Map<String, NdArray> inputs = RunInputs.completed(Map.of("last", last), masked, step);
        assertClose(bounded.run(inputs), masked.run(inputs));
      }
      assertThat(bounded.profile().warnings())
          .noneMatch(warning -> warning.contains("whole state"));
    }
  }

  @Test
  void aSlidingCacheIsWrittenInPlace() {
    Profile plain = profile(layer(1, 1, 16384, 128, -1, false), Decoders.CARRIED);
    Profile sliding = profile(layer(1, 1, 16384, 128, 16384, true), Decoders.CARRIED);
    assertThat(attentionCycles(sliding)).isLessThan(attentionCycles(plain) * 12 / 10);
    assertThat(sliding.memory().totalBytes()).isLessThan(plain.memory().totalBytes() * 11 / 10);
    assertThat(sliding.warnings()).noneMatch(warning -> warning.contains(DENSE));
  }

  @Test
  void aPromptIsScoredOnlyWithinItsWindow() {
    Profile plain = profile(layer(1, 2048, 2048, 64, -1, false), Decoders.CARRIED);
    Profile banded = profile(layer(1, 2048, 2048, 64, 128, false), Decoders.CARRIED);
    assertThat(attentionCycles(banded)).isLessThan(attentionCycles(plain) / 2);
    assertThat(banded.warnings()).noneMatch(warning -> warning.contains(DENSE));
  }

  @Test
  void whatStaysDenseIsNamed() throws IOException {
    assertThat(profile(layer(1, 1, 1024, 8, 256, false), "target=toy").warnings())
        .anyMatch(warning -> warning.contains(DENSE) && warning.contains("'mixed'"));
    assertThat(RuntimeCase.all())
        .filteredOn(example -> example.operator().equals("ms.SparseAttention"))
        .isNotEmpty()
        .allMatch(
            example ->
                profile(example.model(), "target=toy").warnings().stream()
                    .anyMatch(warning -> warning.contains(DENSE) && warning.contains("'y0'")));
  }
}
