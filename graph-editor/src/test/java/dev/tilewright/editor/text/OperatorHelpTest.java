package dev.tilewright.editor.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OperatorHelpTest {
  @ParameterizedTest
  @ValueSource(ints = {11, 17, Schemas.LATEST_OPSET})
  void everyInputAndAttributeOfTheStandardIsExplained(int opset) {
    assertThat(
            Schemas.all("", opset).stream()
                .flatMap(
                    operator ->
                        Stream.concat(
                                operator.inputs().stream().map(OpSchema.Port::name),
                                operator.attributes().stream().map(OpSchema.AttributeSpec::name))
                            .filter(name -> !OperatorHelp.of(operator).containsKey(name))
                            .map(name -> operator.name() + "." + name)))
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {11, 17, Schemas.LATEST_OPSET})
  void aDefaultIsAmongTheChoices(int opset) {
    for (OpSchema operator : Schemas.all("", opset)) {
      for (OpSchema.AttributeSpec spec : operator.attributes()) {
        List<String> choices = OperatorHelp.choices(operator, spec.name());
        spec.defaultValue()
            .filter(_ -> !choices.isEmpty())
            .ifPresent(
                usual ->
                    assertThat(choices)
                        .as(operator.name() + "." + spec.name())
                        .contains(usual.display()));
      }
    }
  }
}
