package dev.tilewright.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.export.opset.Rules;
import dev.tilewright.compiler.gradient.GradientRules;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules of every kind agree with the definitions, and the manual with the rules. */
class OperatorTableTest {
  private static final Path PAGE = Path.of("../docs/operators.md");
  private static final String TABLES_START = "\n## ai.onnx\n";

  @Test
  void everyRuleBelongsToAnOperatorThatAModelCanReach() {
    assertThat(
            Stream.of(CostRules.operators(), GradientRules.ALL.operators(), Rules.keys())
                .flatMap(Set::stream))
        .hasSizeGreaterThan(300)
        .allSatisfy(
            key -> {
              if (key.domain().equals(Operator.INTERNAL)) {
                assertThat(InternalOp.values()).extracting(InternalOp::type).contains(key.type());
              } else {
                Definition definition = Definition.of(key.domain(), key.type());
                assertThat(
                        definition.shapes().isPresent() || definition.decomposition().isPresent())
                    .as("%s has shapes", key)
                    .isTrue();
              }
            });
  }

  @Test
  void everyDefinitionHasASchema() {
    for (String domain : Schemas.DOMAINS) {
      assertThat(Definitions.of(domain).keySet())
          .isNotEmpty()
          .allSatisfy(type -> assertThat(Schemas.versions(domain, type)).as(type).isNotEmpty());
    }
  }

  @Test
  void theManualListsWhatEachOperatorCanDo() throws IOException {
    StringBuilder tables = new StringBuilder();
    for (String domain : Schemas.DOMAINS) {
      tables
          .append("\n## ")
          .append(Domains.label(domain))
          .append(
              "\n\n| Operator | Family | Cost | Gradient | Run | Export |\n|---|---|---|---|---|---|\n");
      for (OpSchema schema : Schemas.all(domain, Schemas.LATEST_OPSET)) {
        Capabilities can = Capabilities.of(schema);
        tables.append(
            "| %s | %s | %s | %s | %s | %s |\n"
                .formatted(
                    schema.name(),
                    schema.family().label(),
                    word(can.cost(), "host"),
                    word(can.gradient(), "no"),
                    word(can.run(), "no"),
                    word(can.export(), "no")));
      }
    }
    String page = Files.readString(PAGE);
    String wanted = page.substring(0, page.indexOf(TABLES_START)) + tables;
    if (Boolean.getBoolean("approve")) {
      Files.writeString(PAGE, wanted);
    }
    assertThat(PAGE).as("rewrite the tables as docs/contributing.md says").hasContent(wanted);
  }

  private static String word(Capabilities.Support support, String none) {
    return switch (support) {
      case OWN_RULE -> "yes";
      case DECOMPOSITION -> "decomposed";
      case NONE -> none;
    };
  }
}
