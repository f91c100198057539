package dev.tilewright.editor.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.proto.AttributeProto.AttributeType;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import org.junit.jupiter.api.Test;

class TypedTextTest {
  @Test
  void realsAreReadWithADecimalPointOrComma() {
    assertThat(Units.parse("0,3")).isEqualTo(0.3);
    for (String text : List.of("0.5, 1.5", "0.5,1.5", "0,5 1,5", "0,5; 1,5", "[0,5, 1,5]")) {
      assertThat(AttributeText.parse(AttributeType.FLOATS, text))
          .isEqualTo(Attribute.floats(0.5f, 1.5f));
    }
    assertThat(AttributeText.parse(AttributeType.FLOATS, "1,2,3"))
        .isEqualTo(Attribute.floats(1, 2, 3));
  }

  @Test
  void whatIsShownReadsBackTheSame() {
    for (Attribute value :
        List.of(
            Attribute.ints(1, -2),
            Attribute.floats(1e-5f, 2),
            Attribute.strings("a b", "c"),
            Attribute.of(0.1f))) {
      assertThat(AttributeText.parse(value.type(), AttributeText.format(value))).isEqualTo(value);
    }
  }

  @Test
  void shapesTakeNamesAndUnknowns() {
    assertThat(AttributeText.formatShape(AttributeText.parseShape("max_batch, ? 3x224")))
        .isEqualTo("max_batch, ?, 3, 224");
    assertThatThrownBy(() -> AttributeText.parseShape("-1")).hasMessageContaining("negative");
  }

  @Test
  void elementsRoundToNarrowFloatsAndMustFitNarrowIntegers() {
    assertThat(TensorText.element(TensorText.parse(TensorInfo.of(ElementType.BFLOAT16), "1,01"), 0))
        .isEqualTo("1.0078125");
    assertThat(TensorText.parse(TensorInfo.of(ElementType.INT4, 3), "-8,7,0").toLongs())
        .containsExactly(-8, 7, 0);
    assertThat(TensorText.parse(TensorInfo.of(ElementType.UINT8, 2), "9").toLongs())
        .containsExactly(9, 9);
    assertThatThrownBy(() -> TensorText.parse(TensorInfo.of(ElementType.INT4, 1), "8"))
        .hasMessage("int4 cannot hold 8");
    assertThatThrownBy(() -> TensorText.parse(TensorInfo.of(ElementType.UINT64, 1), "-1"))
        .hasMessageContaining("cannot hold");
    assertThatThrownBy(() -> TensorText.parse(TensorInfo.of(ElementType.FLOAT32, 3), "1 2"))
        .hasMessageContaining("holds 3 values");
  }

  @Test
  void aLongNameIsCutInTheMiddleToFit() {
    String fitted = TextStyle.ROW.fit("/encoder/layer.11/attention/self/MatMul_output_0", 120);

    assertThat(fitted).startsWith("/enc").contains("…").endsWith("output_0");
    assertThat(TextStyle.ROW.width(fitted)).isLessThanOrEqualTo(120);
  }
}
