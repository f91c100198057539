package dev.tilewright.editor.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class OperatorHelpTest {
  static Stream<Arguments> opsets() {
    return Stream.of(
        Arguments.of("", 11),
        Arguments.of("", 17),
        Arguments.of("", Schemas.LATEST_OPSET),
        Arguments.of("ai.graphcore", 1),
        Arguments.of("com.microsoft", 1));
  }

  @ParameterizedTest
  @MethodSource("opsets")
  void everyInputAndAttributeIsExplained(String domain, int opset) {
    assertThat(
            Schemas.all(domain, opset).stream()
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
  @MethodSource("opsets")
  void aDefaultIsAmongTheChoices(String domain, int opset) {
    for (OpSchema operator : Schemas.all(domain, opset)) {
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
