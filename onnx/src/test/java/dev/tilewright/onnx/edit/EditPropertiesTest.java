package dev.tilewright.onnx.edit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.Samples;
import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What must hold of every edit, tried on random sequences of all of them. */
class EditPropertiesTest {
  /** One edit of every kind, aimed at random parts of the model. */
  private static List<Edit> candidates(Model model, Random random) {
    Addresses addresses = Addresses.in(model);
    List<Node> nodes = model.allGraphs().stream().flatMap(graph -> graph.nodes().stream()).toList();
    Node target = nodes.get(random.nextInt(nodes.size()));
    String node = addresses.of(target.id());
    String graph = addresses.ofGraphWith(target.id());
    List<String> tensors = List.copyOf(Names.definedIn(model.graph()));
    String tensor = tensors.get(random.nextInt(tensors.size()));
    String fresh = "new" + random.nextInt(1000);
    Optional<List<Dim>> shape = Optional.of(List.of(Dim.named("n"), Dim.unknown(), Dim.of(4)));
    NdArray value =
        NdArray.ofDoubles(
            List.of(ElementType.FLOAT32, ElementType.BFLOAT16, ElementType.INT4)
                .get(random.nextInt(3)),
            Shape.of(3),
            random.nextGaussian(),
            -0.0,
            random.nextBoolean() ? 1 : Double.NaN);
    Attributes custom =
        Attributes.EMPTY
            .with("t", Attribute.of(value))
            .withFloats("none")
            .withFloats("some", 1, 0.1f)
            .with("s", Attribute.strings("a"))
            .with("nan", Float.NaN);
    return List.of(
        new AddInput(fresh, ElementType.INT8, shape, graph),
        new AddNode("Magic", "com.example", fresh, List.of(tensor), List.of(fresh), custom, graph),
        new AddOutput(node),
        Annotate.of(List.of(node))
            .withIpu(Change.to(1))
            .withPhase(Change.clear())
            .withAvailableMemoryProportion(Change.to(0.3)),
        new Batch("two", List.of(new SetDoc("a"), new RemoveUnused())),
        new Bypass(node),
        new Connect(node, random.nextInt(2), tensor),
        new ConstantsToInitializers(),
        new Delete(List.of(node)),
        new Duplicate(List.of(node)),
        new Externalize(List.of("w"), "weights.bin"),
        new Extract(
            model.graph().requiredInputs().stream().map(ValueInfo::name).toList(), List.of(tensor)),
        new ExtractGraph(node, "then_branch"),
        new FoldConstants(),
        new FreezeInputs(),
        new FreezeWeights(List.of(node), random.nextBoolean()),
        new KeepFloat(List.of(node), random.nextBoolean()),
        new Fuse(),
        new AddLayer("dense", tensor, fresh, Map.of("width", 4)),
        new AddLoss(tensor, AddLoss.KINDS.get(random.nextInt(3)), fresh, fresh + "loss"),
        new Expand(List.of(node), List.of()),
        new RandomWeights(Optional.of(1), Optional.of(true)),
        new Replace(
            Fragments.pattern(model, List.of(target.id())),
            Fragments.pattern(model, List.of(target.id()))),
        new SetMode(random.nextBoolean()),
        new SetOpset(7 + random.nextInt(17)),
        new Insert(node, "LeakyRelu", fresh, Attributes.EMPTY.with("alpha", 2f)),
        new Paste(Fragments.copy(model, List.of(target.id())), ""),
        new RemoveInitializer(tensor),
        new RemoveInput(tensor),
        new RemoveOutput(tensor),
        new RemoveUnused(),
        new RenameNode(node, fresh),
        new RenameTensor(node, fresh),
        new Reorder(List.of(tensor), List.of()),
        SetAnnotations.carriedOver(model, model),
        new SetAttribute(node, Annotations.SCHEDULE_PRIORITY, Optional.of(Attribute.of(1))),
        new SetBatch(random.nextBoolean() ? Dim.of(3) : Dim.named("n")),
        new SetDoc(fresh),
        new SetInitializer(random.nextBoolean() ? tensor : fresh, value, graph),
        new SetMetadata("key", Optional.of(fresh)),
        new SetOutputs(node, List.of(target.output(0), fresh)),
        new SetType(tensor, ElementType.FLOAT32, shape),
        new ToHalf());
  }

  private static Model sample(long seed) {
    return List.of(Samples.chain(), Samples.branching(), Samples.withFunction())
        .get(Math.floorMod(seed, 3));
  }

  @Test
  void everyKindOfEditIsTriedAndIsDocumented() throws IOException {
    assertThat(candidates(Samples.chain(), new Random(0)))
        .<Class<?>>map(Edit::getClass)
        .containsExactlyInAnyOrder(Edit.class.getPermittedSubclasses());
    String manual = Files.readString(Path.of("../docs/editing-scripts.md"));
    for (Class<?> kind : Edit.class.getPermittedSubclasses()) {
      String row =
          manual
              .lines()
              .filter(line -> line.startsWith("| `" + EditScript.nameOf(kind) + "` |"))
              .findFirst()
              .orElse("no row for " + kind);
      assertThat(row).startsWith("|");
      assertThat(kind.getRecordComponents())
          .allSatisfy(field -> assertThat(row).contains("`" + field.getName() + "`"));
    }
  }

  @Property(seed = "5", tries = 200)
  void historiesLeaveSnapshotsAloneReplayFromScriptsAndSurviveSaving(@ForAll long seed)
      throws IOException {
    Random random = new Random(seed);
    Model first = sample(seed);
    Model model = first;
    List<Edit> history = new ArrayList<>();
    for (int step = 0; step < 12 && !model.graph().nodes().isEmpty(); step++) {
      List<Edit> edits = candidates(model, random);
      Edit edit = edits.get(random.nextInt(edits.size()));
      try {
        model = edit.apply(model);
        history.add(edit);
      } catch (ModelException refused) {
        assertThat(refused.getMessage()).isNotBlank();
      }
      assertThat(edit.title()).isNotBlank();
      assertThat(model.allGraphs()).flatMap(Graph::nodes).map(Node::id).doesNotHaveDuplicates();
    }
    assertThat(first).as("the snapshot that undo returns to").isEqualTo(sample(seed));
    String script = EditScript.toJson(history);
    assertThat(EditScript.parse(script)).as(script).isEqualTo(history);
    assertThat(EditScript.apply(first, EditScript.parse(script))).as(script).isEqualTo(model);
    assertThat(savedAndReopened(model)).as(script).isEqualTo(model);
  }

  private static Model savedAndReopened(Model model) throws IOException {
    Path folder = Files.createTempDirectory("tilewright-edits");
    Path file = folder.resolve("model.onnx");
    try {
      ModelWriter.write(model, file);
      return ModelReader.read(file);
    } finally {
      for (Path each : List.of(file, folder.resolve("weights.bin"), folder)) {
        Files.deleteIfExists(each);
      }
    }
  }

  @Test
  void scriptsReadTheSameFromWindowsAndNameTheirVersion(@TempDir Path folder) throws IOException {
    String script =
        "\uFEFF{\"version\": 1,\r\n\"edits\": [{\"edit\": \"Rename-Tensor\", \"from\": \"x\", \"to\": \"größe\"}]}\r\n";
    for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE)) {
      assertThat(EditScript.read(Files.writeString(folder.resolve("edits.json"), script, charset)))
          .containsExactly(new RenameTensor("x", "größe"));
    }
    assertThatThrownBy(() -> EditScript.parse("{\"version\": 2, \"edits\": []}"))
        .hasMessageContaining("version 2");
  }

  @Test
  void scriptsMayHaveCommentsAndTrailingCommas() {
    assertThat(EditScript.parse("[ // tidy up\n{\"edit\": \"remove-unused\"},]"))
        .containsExactly(new RemoveUnused());
    assertThatThrownBy(() -> EditScript.parse("[NaN]")).hasMessageEndingWith("'NaN'");
  }

  @Test
  void aScriptFindsTensorFilesBesideItself(@TempDir Path folder) throws IOException {
    TensorFiles.write(folder.resolve("w.npy"), Map.of("w", Samples.floats(5)));
    Path script =
        Files.writeString(
            folder.resolve("edits.json"),
            "[{\"edit\": \"set-initializer\", \"name\": \"w\", \"value\": {\"file\": \"w.npy\"}}]");
    assertThat(EditScript.read(script))
        .containsExactly(new SetInitializer("w", Samples.floats(5), ""));
  }
}
