package dev.tilewright.onnx.edit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExpandTest {
  @Test
  void aDetachIsNotTurnedIntoSomethingThatTrains() {
    ModelBuilder b = new ModelBuilder(11);
    b.output(b.graphcore("Detach", b.input("x", ElementType.FLOAT32, 2)).output());
    assertThatThrownBy(() -> new Expand(List.of(), List.of("Detach")).apply(b.build()))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("stops a gradient");
  }
}
