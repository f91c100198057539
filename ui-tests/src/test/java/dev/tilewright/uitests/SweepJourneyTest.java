package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.tune.Sweep;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.profiler.view.PlotView;
import java.util.Optional;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Finding the batch size and the replicas for a ResNet-50. */
class SweepJourneyTest extends Journey {
  private static final int[] BLOCKS = {3, 4, 6, 3};

  private final ModelBuilder b = new ModelBuilder(17);
  private int weights;

  private String conv(String x, long from, long to, long size, long stride) {
    String weight =
        b.initializer(
            "w" + weights++,
            NdArray.zeros(TensorInfo.of(ElementType.FLOAT16, to, from, size, size)));
    return b.node("Conv", x, weight)
        .setInts("strides", stride, stride)
        .setInts("pads", size / 2, size / 2, size / 2, size / 2)
        .output();
  }

  /** With its batch norms folded into the convolutions, as for inference. */
  private Model resNet50() {
    String h =
        b.op("Relu", conv(b.input("image", ElementType.FLOAT16, 1, 3, 224, 224), 3, 64, 7, 2));
    h =
        b.node("MaxPool", h)
            .setInts("kernel_shape", 3, 3)
            .setInts("strides", 2, 2)
            .setInts("pads", 1, 1, 1, 1)
            .output();
    long channels = 64;
    for (int group = 0; group < BLOCKS.length; group++) {
      long width = 64L << group;
      for (int block = 0; block < BLOCKS[group]; block++) {
        long stride = block == 0 && group > 0 ? 2 : 1;
        String narrow = b.op("Relu", conv(h, channels, width, 1, 1));
        String wide =
            conv(b.op("Relu", conv(narrow, width, width, 3, stride)), width, 4 * width, 1, 1);
        h =
            b.op(
                "Relu",
                b.op("Add", wide, block == 0 ? conv(h, channels, 4 * width, 1, stride) : h));
        channels = 4 * width;
      }
    }
    b.output(b.op("Flatten", conv(b.op("GlobalAveragePool", h), channels, 1000, 1, 1)));
    return b.build();
  }

  @Test
  void theBestPointThatFitsIsAdoptedAndUndone() {
    open(resNet50(), "resnet50");
    double before = profile().samplesPerSecond();
    command("Sweep a setting");
    fill("#sweep-values", "1, 8, 512");
    choose("#sweep-setting-2", "replicatedGraphCount");
    enter("#sweep-values-2", "1, 4");
    awaitText("#sweep-status", "Best estimated: batch = 8, replicatedGraphCount = 4");
    assertThat(
            read(
                () ->
                    lookup("#sweep-table").<Sweep.Point>queryTableView().getItems().stream()
                        .map(Sweep.Point::fits)
                        .toList()))
        .containsExactly(true, true, false, true, true, false);
    assertThat(read(() -> lookup("#sweep-chart").queryAs(PlotView.class).plot())).isPresent();

    click("#sweep-use-best");
    assertThat(profile().run().batchSize()).isEqualTo(8);
    assertThat(profile().run().replicas()).isEqualTo(4);
    assertThat(profile().samplesPerSecond()).isGreaterThan(4 * before);
    keys(KeyCode.CONTROL, KeyCode.Z);
    assertThat(profile().samplesPerSecond()).isEqualTo(before);
  }

  @Test
  void choosingMoreIpusOffersASplitThatUsesThem() {
    click("transformer");
    command("4 IPUs");
    assertThat(formText()).contains("Split over IPUs");
    enter("#split-ipus", "4");
    await(
        "the split", () -> editor().document().nextUndo().equals(Optional.of("Split over 4 IPUs")));
    assertThat(profile().ops().stream().map(OpProfile::ipu).distinct())
        .containsExactlyInAnyOrder(0, 1, 2, 3);
    assertThat(read(() -> editor().document().settings().get(PlacementOptions.PIPELINING)))
        .isTrue();
  }
}
