package dev.tilewright.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.device.settings.Condition;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Options;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual stays true to the code. */
class ManualTest {
  private static final Path DOCS = Path.of("../docs");

  @Test
  void theSettingsPageListsEveryOption() throws IOException {
    StringBuilder tables = new StringBuilder();
    Options.all().stream()
        .collect(Collectors.groupingBy(Option::group, LinkedHashMap::new, Collectors.toList()))
        .forEach(
            (group, options) -> {
              tables
                  .append("\n## ")
                  .append(group)
                  .append(
                      "\n\n| Key | Values | Default | Meaning | No effect |\n|---|---|---|---|---|\n");
              options.forEach(
                  option ->
                      tables
                          .append(
                              String.join(
                                  " | ",
                                  "| `" + option.keyFor("NAME") + "`",
                                  option.kind().expected().replaceFirst("^(one of|a) ", ""),
                                  option.fallbackText(),
                                  option.meaning(),
                                  option.conditions().stream()
                                      .map(Condition::toString)
                                      .filter(when -> !when.isEmpty())
                                      .collect(Collectors.joining("; "))))
                          .append(" |\n"));
            });
    Path page = DOCS.resolve("settings.md");
    String written = Files.readString(page);
    String generated = written.substring(0, written.indexOf("\n## Device\n")) + tables;
    if (Boolean.getBoolean("approve")) {
      Files.writeString(page, generated);
    } else {
      assertThat(written)
          .as("docs/settings.md; -Dapprove=true rewrites its tables")
          .isEqualTo(generated);
    }
  }

  @Test
  void theJavaExampleCompilesAndItsLossFalls(@TempDir Path folder)
      throws IOException, InterruptedException {
    String page = Files.readString(DOCS.resolve("java-api.md"));
    Path source =
        Files.writeString(
            folder.resolve("Example.java"),
            page.substring(page.indexOf("```java") + "```java".length(), page.lastIndexOf("```")));
    Process example =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-cp",
                System.getProperty("java.class.path"),
                source.toString())
            .redirectErrorStream(true)
            .start();
    List<String> lines = example.inputReader(StandardCharsets.UTF_8).lines().toList();
    assertThat(example.waitFor()).as("%s", lines).isZero();
    assertThat(
            lines.stream()
                .filter(line -> line.startsWith("loss "))
                .map(line -> Double.parseDouble(line.substring(5))))
        .hasSize(3)
        .doesNotHaveDuplicates()
        .isSortedAccordingTo(Comparator.reverseOrder());
    assertThat(lines.getLast()).endsWith("fits: true");
  }

  @Test
  void linksLeadSomewhere() throws IOException {
    try (Stream<Path> docs = Files.list(DOCS)) {
      Stream<Path> pages = Stream.concat(docs, Stream.of(Path.of("../README.md")));
      for (Path page : pages.filter(file -> file.toString().endsWith(".md")).toList()) {
        Pattern.compile("]\\(([^):#]+)[)#]")
            .matcher(Files.readString(page))
            .results()
            .forEach(
                link ->
                    assertThat(page.resolveSibling(link.group(1)))
                        .as("a link in %s", page)
                        .exists());
      }
    }
  }
}
