package dev.tilewright.profiler.file;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.profiler.Profiles;
import dev.tilewright.profiler.analysis.Findings;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.StandardChart;
import dev.tilewright.profiler.report.TextReport;
import dev.tilewright.profiler.text.Verdicts;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class ProfileFilesTest {
  private static final JsonMapper JSON = new JsonMapper();
  private static final List<String> NONSENSE =
      List.of(
          "-1",
          "0",
          "1",
          "7",
          "15",
          "100000",
          "9223372036854775807",
          "1e99",
          "null",
          "[]",
          "{}",
          "\"x\"",
          "true");

  private static byte[] fixture() throws IOException {
    try (InputStream in =
        requireNonNull(ProfileFilesTest.class.getResourceAsStream("version-1.twprofile"))) {
      return in.readAllBytes();
    }
  }

  private static ObjectNode fixtureJson() throws IOException {
    return (ObjectNode)
        JSON.readTree(new GZIPInputStream(new java.io.ByteArrayInputStream(fixture())));
  }

  private static byte[] zipped(JsonNode json) throws IOException {
    var bytes = new ByteArrayOutputStream();
    JSON.writeValue(new GZIPOutputStream(bytes), json);
    return bytes.toByteArray();
  }

  private static NamedProfile read(byte[] bytes) throws IOException {
    Path file = Files.createTempFile("test", ".twprofile");
    try {
      return ProfileFiles.read(Files.write(file, bytes));
    } finally {
      Files.delete(file);
    }
  }

  @Test
  void aFileOfVersionOneOpensAndIsWrittenBackWhole() throws IOException {
    NamedProfile read = read(fixture());

    assertThat(read.name()).isEqualTo("example:mlp");
    assertThat(read.profile().cycles().total()).isEqualTo(926529);
    assertThat(read.profile().memory().maxTileBytes()).isEqualTo(430956);
    assertThat(read.profile().ops()).hasSize(14);
    // The version is the present one, and the target has gained constants.
    List<String> later = List.of("version", "uncounted", "target");
    assertThat(((ObjectNode) JSON.readTree(ProfileWriter.toJson(read).toString())).without(later))
        .isEqualTo(fixtureJson().without(later));
    assertThat(read(zipped(ProfileWriter.toJson(read)))).isEqualTo(read);
  }

  @Test
  void aProfileOfVersionOneWithAnUnknownOperatorHasNoVerdict() throws IOException {
    ObjectNode file = fixtureJson();
    file.putArray("unmodelled").add("Mystery");
    NamedProfile read = read(zipped(file));
    assertThat(read.profile().verdict()).isEqualTo(Profile.Verdict.UNKNOWN);
    assertThat(read(zipped(ProfileWriter.toJson(read)))).isEqualTo(read);
  }

  @Test
  void aFileWithoutAVersionIsOfVersionOneAndANewerOneIsRefused() throws IOException {
    assertThat(read(zipped(fixtureJson().without("version")))).isEqualTo(read(fixture()));
    assertThatThrownBy(() -> read(zipped(fixtureJson().put("version", 3))))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("version 3")
        .hasMessageContaining("newer Tilewright");
  }

  @Test
  void damageIsNamed() throws IOException {
    byte[] half = Arrays.copyOf(fixture(), fixture().length / 2);

    assertThatThrownBy(() -> read(half)).hasMessageContaining("cut short");
    assertThatThrownBy(() -> read("hello".getBytes(StandardCharsets.UTF_8)))
        .hasMessageContaining("not a Tilewright profile");
    assertThatThrownBy(() -> read(zipped(fixtureJson().without("cycles"))))
        .hasMessageContaining("'compute' is missing");
  }

  @Test
  void whatAProfileLacksSurvivesSaving(@TempDir Path folder) {
    Profile partial =
        Profiles.without(
            Profiles.withTempBytes(1_000), Set.of(ProfilePart.GAPS, ProfilePart.TIMELINE));
    ProfileFiles.write(new NamedProfile("m", partial), folder.resolve("a.twprofile"));

    assertThat(ProfileFiles.read(folder.resolve("a.twprofile")).profile().absent())
        .isEqualTo(partial.absent());
  }

  @Property(tries = 100, seed = "7")
  void aFlippedBitNeverChangesTheFigures(@ForAll long seed) throws IOException {
    var random = new Random(seed);
    byte[] bytes = fixture();
    bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
    try {
      assertThat(read(bytes)).isEqualTo(read(fixture()));
    } catch (ModelException refusal) {
      assertThat(refusal).hasMessageContaining("damaged");
    }
  }

  @Property(tries = 300, seed = "7")
  void nonsenseIsRefusedOrCanBeShown(@ForAll long seed) throws IOException {
    var random = new Random(seed);
    ObjectNode json = fixtureJson();
    corrupt(json, random);
    Profile profile;
    try {
      profile = read(zipped(json)).profile();
    } catch (ModelException refusal) {
      assertThat(refusal.getMessage()).containsAnyOf("damaged", "version");
      return;
    }
    var text = new StringWriter();
    TextReport.write("m", profile, 5, new PrintWriter(text));
    assertThat(text.toString()).contains(Verdicts.fit(profile));
    Findings.of(profile).forEach(finding -> assertThat(finding.text()).isNotBlank());
    for (StandardChart kind : StandardChart.values()) {
      if (kind.whyNot(profile).isEmpty()) {
        assertThat(kind.of(Subject.of(profile), ChartTheme.LIGHT).overview().title()).isNotBlank();
      }
    }
  }

  private static void corrupt(JsonNode parent, Random random) {
    int index = random.nextInt(parent.size());
    JsonNode child = parent.valueStream().skip(index).findFirst().orElseThrow();
    JsonNode nonsense = JSON.readTree(NONSENSE.get(random.nextInt(NONSENSE.size())));
    if (!child.isEmpty() && random.nextInt(8) > 0) {
      corrupt(child, random);
    } else if (parent instanceof ObjectNode object) {
      object.set(List.copyOf(object.propertyNames()).get(index), nonsense);
    } else {
      ((ArrayNode) parent).set(index, nonsense);
    }
  }
}
