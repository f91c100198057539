package dev.tilewright.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Holds the Java API to docs/java-api.md and to what was released. */
class PublicApiTest {
  private static PromisedApi promised() throws IOException, ClassNotFoundException {
    return PromisedApi.read(Files.readString(Path.of("../docs/java-api.md")));
  }

  @Test
  void promisedSignaturesNeedOnlyPromisedTypes() throws IOException, ClassNotFoundException {
    PromisedApi api = promised();
    assertThat(api.typesNamed())
        .isNotEmpty()
        .isSubsetOf(api.types().keySet().stream().map(Class::getName).toList());
  }

  @Test
  void everyReleasedSignatureRemains() throws IOException, ClassNotFoundException {
    List<String> released = Files.readAllLines(Path.of("src/test/api/0.1.0.txt"));
    assertThat(promised().signatures()).containsAll(released);
  }

  /** A program may implement these, and would no longer compile. */
  @Test
  void noInterfaceHasGainedAnAbstractMethod() throws IOException, ClassNotFoundException {
    List<String> released = Files.readAllLines(Path.of("src/test/api/0.1.0.txt"));
    assertThat(promised().signatures())
        .filteredOn(
            line -> line.startsWith("abstract ") && line.contains("device.session.Session."))
        .isNotEmpty()
        .isSubsetOf(released);
  }
}
