package dev.tilewright.app.window.run;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.inputs.NamedInputs;
import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.dialog.Picker;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.app.window.surgery.EditForm;
import dev.tilewright.compiler.dataset.DataSet;
import dev.tilewright.compiler.dataset.TrainingPlan;
import dev.tilewright.compiler.state.StatePairs;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.onnx.edit.AddInput;
import dev.tilewright.onnx.edit.AddLoss;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.resources.ShapesDataSet;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javafx.beans.property.ObjectProperty;
import javafx.collections.FXCollections;
import javafx.scene.control.CheckBox;
import javafx.scene.control.ComboBox;
import javafx.scene.control.TextField;
import javafx.scene.control.Tooltip;

/** The forms that lead from a data set to training on it. */
final class TrainingSheets {
  private static final Pattern LABELS = Pattern.compile("(?i).*(label|target|class).*|y(_.*)?");
  private static final String BATCH = "batch";

  private TrainingSheets() {}

  /** Asks for the output, the loss and the optimiser. {@code then} runs once they are set. */
  static void setUp(Workbench workbench, Editor editor, List<String> spareArrays, Runnable then) {
    Document document = editor.document();
    Model model = document.model();
    Graph graph = model.graph();
    Collection<String> state =
        StatePairs.of(model, StatePairs.withProposed(model, Settings.DEFAULTS)).values();
    List<String> candidates =
        Stream.of(
                document.settings().find(TrainingOptions.LOSS).stream(),
                graph.outputs().reversed().stream()
                    .map(ValueInfo::name)
                    .filter(name -> !state.contains(name)),
                graph.nodes().reversed().stream()
                    .limit(1)
                    .flatMap(node -> node.firstOutput().stream()),
                editor.edits().selectedTensor().stream())
            .flatMap(names -> names)
            .filter(name -> graph.producer(name).isPresent())
            .distinct()
            .toList();
    if (candidates.isEmpty()) {
      throw new IllegalArgumentException("The model computes nothing yet. Add a layer first.");
    }
    var sheet = new EditForm(workbench, editor, "Set up training");
    ComboBox<String> output = sheet.choice("Output", candidates, candidates.getFirst());
    ComboBox<String> loss =
        sheet.choice(
            "Loss",
            Stream.concat(AddLoss.KINDS.stream(), Stream.of(TrainingSetup.ITSELF)).toList(),
            AddLoss.KINDS.getFirst());
    output.valueProperty().subscribe(name -> loss.setValue(usualLoss(document, name)));
    TextField labels =
        sheet.text(
            "Labels",
            spareArrays.stream()
                .filter(name -> !graph.defines(name))
                .findFirst()
                .orElse(Names.in(graph).fresh("label")));
    labels.disableProperty().bind(loss.valueProperty().isEqualTo(TrainingSetup.ITSELF));
    List<TrainingSetup.Optimiser> optimisers =
        Stream.of(TrainingSetup.Optimiser.values())
            .filter(
                one -> one != TrainingSetup.Optimiser.AS_SET || document.settings().isTraining())
            .toList();
    ComboBox<TrainingSetup.Optimiser> optimiser =
        sheet.choice("Optimiser", optimisers, optimisers.getFirst());
    TextField rate = sheet.text("Learning rate", "");
    optimiser
        .valueProperty()
        .subscribe(
            chosen -> {
              rate.setDisable(chosen == TrainingSetup.Optimiser.AS_SET);
              rate.setText(rate.isDisable() ? "" : Double.toString(chosen.rate));
            });
    Optional<TextField> batch =
        TrainingSetup.batchName(model)
            .map(
                name ->
                    sheet.text(
                        "Batch",
                        document
                            .settings()
                            .find(InputOptions.DIMS, name)
                            .orElse((long) DataSet.USUAL_BATCH)
                            .toString()));
    TextField accumulation =
        sheet.text(
            "Accumulation",
            document.settings().get(TrainingOptions.ACCUMULATION_FACTOR).toString());
    accumulation.setTooltip(new Tooltip("How many batches make one update"));
    Optional<CheckBox> mode =
        graph.nodes().stream()
            .filter(node -> node.is("BatchNormalization") || node.is("Dropout"))
            .findFirst()
            .map(
                _ ->
                    sheet.flag(
                        "Mode", "Batch norms learn their statistics, and dropout drops", true));
    Supplier<TrainingSetup> answers =
        () ->
            new TrainingSetup(
                output.getValue(),
                loss.getValue(),
                labels.getText().strip(),
                optimiser.getValue(),
                rate.isDisable() ? 0 : Units.parse(rate.getText()),
                batch.map(EditForm::whole),
                EditForm.whole(accumulation),
                mode.filter(CheckBox::isSelected).isPresent());
    sheet.show(
        "Set up",
        () -> {
          var _ = answers.get().settings(model, document.settings());
          return answers.get().edit(model);
        },
        (edit, result) -> {
          document.commit(
              edit.title(),
              document
                  .snapshot()
                  .withModel(result)
                  .withSettings(answers.get().settings(model, document.settings())),
              List.of(edit));
          then.run();
        });
  }

  private static String usualLoss(Document document, String output) {
    TensorType type =
        Optional.ofNullable(document.subject().get())
            .map(subject -> subject.shapes().value(output))
            .orElse(Value.UNKNOWN)
            .tensorType();
    return !type.hasRank()
        ? AddLoss.KINDS.getFirst()
        : type.rank() == 0
            ? TrainingSetup.ITSELF
            : type.rank() > 3 || type.dim(-1).is(1) ? "mse" : AddLoss.KINDS.getFirst();
  }

  /** Asks for a data set, and for which of its arrays the model is to get inputs. */
  static void addInputs(
      Workbench workbench, Editor editor, BiConsumer<String, List<String>> chosen) {
    Consumer<String> read =
        name ->
            workbench
                .tasks()
                .run(
                    "Reading the data set",
                    () -> {
                      Map<String, TensorInfo> arrays = new LinkedHashMap<>();
                      NamedInputs.raw(name)
                          .forEach((array, values) -> arrays.put(array, values.info()));
                      return arrays;
                    },
                    arrays ->
                        askForInputs(
                            workbench, editor, arrays, spare -> chosen.accept(name, spare)));
    Picker.show(
        workbench.sheets(),
        "Choose a data set",
        List.of(
            new Picker.Choice(
                "Shapes",
                "Small colour pictures in ten classes",
                "Bundled",
                () -> read.accept(ShapesDataSet.NAME)),
            new Picker.Choice(
                "A file…",
                "An .npz file whose arrays have a row for each sample",
                "",
                () ->
                    workbench
                        .dialogs()
                        .open("Data set", "npz")
                        .map(Path::toString)
                        .ifPresent(read))));
  }

  private static void askForInputs(
      Workbench workbench,
      Editor editor,
      Map<String, TensorInfo> arrays,
      Consumer<List<String>> spare) {
    Document document = editor.document();
    var sheet = new EditForm(workbench, editor, "Add inputs from a data set");
    sheet
        .form()
        .say(
            "Choose the arrays that the model reads. Set up training adds the input for the labels.");
    Map<String, CheckBox> boxes = new LinkedHashMap<>();
    arrays.forEach(
        (name, info) -> {
          if (info.shape().rank() > 0) {
            boxes.put(
                name,
                sheet.flag(
                    name,
                    Captions.type(TensorType.of(info)),
                    !LABELS.matcher(name).matches() && !document.model().graph().defines(name)));
          }
        });
    Function<Boolean, List<String>> names =
        ticked ->
            boxes.keySet().stream()
                .filter(name -> requireNonNull(boxes.get(name)).isSelected() == ticked)
                .toList();
    sheet.show(
        "Add",
        () -> {
          if (names.apply(true).isEmpty()) {
            throw new IllegalArgumentException("Choose at least one array.");
          }
          return new Batch(
              "Add inputs from a data set",
              names.apply(true).stream()
                  .map(name -> inputFor(name, requireNonNull(arrays.get(name))))
                  .toList());
        },
        (edit, result) -> {
          Settings settings = document.settings();
          document.commit(
              edit.title(),
              document
                  .snapshot()
                  .withModel(result)
                  .withSettings(
                      settings.with(
                          InputOptions.DIMS,
                          BATCH,
                          settings
                              .find(InputOptions.DIMS, BATCH)
                              .orElse((long) DataSet.USUAL_BATCH))),
              List.of(edit));
          editor.graph().revealInNext(List.of(new Part.Input(names.apply(true).getFirst())));
          spare.accept(names.apply(false));
        });
  }

  /** NumPy's float64 and the bytes of pictures are both fed as float32. */
  private static Edit inputFor(String name, TensorInfo array) {
    List<Dim> dims = new ArrayList<>(TensorType.of(array).dims());
    dims.set(0, Dim.named(BATCH));
    return new AddInput(
        name,
        array.type().isFloat() || array.type() == ElementType.UINT8
            ? ElementType.FLOAT32
            : array.type(),
        Optional.of(dims));
  }

  static void choosePlan(Workbench workbench, ObjectProperty<TrainingPlan> plan) {
    var form = new Form(workbench.sheets(), "How to go through the data set");
    TextField heldBack = form.text("Share held back", Double.toString(plan.get().heldBack()));
    ComboBox<TrainingPlan.Schedule> schedule =
        form.field(
            "Learning rate",
            new ComboBox<>(FXCollections.observableArrayList(TrainingPlan.Schedule.values())));
    schedule.setValue(plan.get().schedule());
    TextField warmUp = form.text("Warm-up steps", Integer.toString(plan.get().warmUp()));
    form.say(
        "Linear and Cosine fall to 0 at the last step. Step falls to a tenth at half way, and to a hundredth at three quarters.");
    form.show(
        "Apply",
        () ->
            plan.set(
                new TrainingPlan(
                    plan.get().epochs(),
                    Units.parse(heldBack.getText()),
                    schedule.getValue(),
                    EditForm.whole(warmUp))));
  }
}
