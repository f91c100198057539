package dev.tilewright.onnx.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.proto.SparseTensorProto;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import org.junit.jupiter.api.Test;

class GeometryTest {
  @Test
  void samePaddingPutsTheOddPixelWhereItsModeSays() {
    Attributes strided = Attributes.EMPTY.withInts("strides", 2);
    assertThat(
            Window.conv(
                    strided.with("auto_pad", "SAME_UPPER"), Shape.of(1, 1, 6), Shape.of(1, 1, 3))
                .pads())
        .containsExactly(0, 1);
    assertThat(
            Window.conv(
                    strided.with("auto_pad", "SAME_LOWER"), Shape.of(1, 1, 6), Shape.of(1, 1, 3))
                .pads())
        .containsExactly(1, 0);
  }

  @Test
  void roundingUpAddsNoWindowThatStartsInThePadding() {
    Attributes pool =
        Attributes.EMPTY.withInts("kernel_shape", 1).withInts("strides", 2).with("ceil_mode", 1);
    assertThat(Window.pool(pool, Shape.of(1, 1, 2)).each(Window.Axis::output)).containsExactly(1);
  }

  @Test
  void transposedConvolutionDerivesItsPadsFromTheOutputShape() {
    Window window =
        Window.convTranspose(
            Attributes.EMPTY.withInts("strides", 2).withInts("output_shape", 6),
            Shape.of(1, 1, 3),
            Shape.of(1, 1, 3));
    assertThat(window.pads()).containsExactly(1, 0);
  }

  @Test
  void einsumSpellsOutEllipsesAndImplicitOutputs() {
    assertThat(EinsumEquation.parse("...ij, ...jk", 4, 3)).hasToString("ABij,Bjk->ABik");
    assertThatThrownBy(() -> EinsumEquation.parse("ij->k", 2)).hasMessageContaining("in no input");
  }

  @Test
  void sparseConstantsAreFilledInAndChecked() {
    SparseTensorProto.Builder sparse =
        SparseTensorProto.newBuilder()
            .addDims(2)
            .addDims(2)
            .setValues(Initializer.of("s", NdArray.vector(7)).toProto());
    assertThat(
            Constants.dense(
                    sparse
                        .setIndices(
                            Initializer.of("", NdArray.ofLongs(Shape.of(1, 2), 1, 0)).toProto())
                        .build())
                .load()
                .toLongs())
        .containsExactly(0, 0, 7, 0);
    assertThatThrownBy(
            () ->
                Constants.dense(
                    sparse.setIndices(Initializer.of("", NdArray.vector(4)).toProto()).build()))
        .hasMessageContaining("'s' is damaged");
  }

  @Test
  void slicesClampTheirBounds() {
    assertThat(SliceRange.of(5, -1, Long.MIN_VALUE, -2)).isEqualTo(new SliceRange(4, -2, 3));
    assertThat(SliceRange.of(5, 7, Long.MAX_VALUE, 1).count()).isZero();
  }

  @Test
  void broadcastingRepeatsAlongTheStretchedAxes() {
    Shape result = Broadcast.of(Shape.of(3, 1), Shape.of(2, 1, 4));
    assertThat(result).isEqualTo(Shape.of(2, 3, 4));
    assertThat(Broadcast.strides(Shape.of(3, 1), result)).containsExactly(0, 1, 0);
  }
}
