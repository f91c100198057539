package dev.tilewright.app.window.action;

import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.shell.Colouring;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.tune.BalancedSplit;
import dev.tilewright.compiler.tune.Design;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import javafx.scene.control.CheckBox;
import javafx.scene.control.TextField;

/** Asks how to spread a model over some IPUs, and writes a balanced split as annotations. */
final class SplitForm {
  /** With this many batches for each stage, filling and flushing take a fifth of the run. */
  static final int BATCHES_PER_STAGE = 4;

  private final Workbench workbench;
  private final Document document;
  private final Form form;
  private final TextField ipus;
  private final CheckBox pipelined =
      new CheckBox("The IPUs work on different micro-batches at once");
  private final Option<Integer> depth;
  private final TextField batches;

  /** Prepares the form for so many IPUs in each replica. */
  SplitForm(Workbench workbench, Document document, int count, boolean pipelining) {
    this.workbench = workbench;
    this.document = document;
    Settings settings = document.settings();
    depth =
        settings.isTraining() ? TrainingOptions.ACCUMULATION_FACTOR : FlowOptions.BATCHES_PER_STEP;
    form = new Form(workbench.sheets(), "Split over IPUs");
    form.say(
        "Gives every node that runs an IPU, so that their work and their weights are about even. You can then move the boundaries."
            + (settings.isTraining()
                ? " A pipeline accumulates the gradients of its micro-batches for each update."
                : ""));
    ipus =
        form.text(
            settings.get(PlacementOptions.REPLICAS) > 1 ? "IPUs in each replica" : "IPUs",
            Integer.toString(count));
    ipus.setId("split-ipus");
    pipelined.setSelected(pipelining);
    form.field("Pipeline", pipelined);
    batches = form.text(settings.isTraining() ? "Accumulation" : "Batches per step", "");
    batches.disableProperty().bind(pipelined.selectedProperty().not());
    ipus.textProperty()
        .subscribe(
            text -> {
              if (text.matches("\\d{1,4}")) {
                int stages = BalancedSplit.mostStages(settings, Integer.parseInt(text));
                batches.setText(
                    Integer.toString(
                        settings.get(depth) >= stages
                            ? settings.get(depth)
                            : BATCHES_PER_STAGE * stages));
              }
            });
  }

  SplitForm alternative(String label, Runnable action) {
    form.alternative(label, action);
    return this;
  }

  void show() {
    form.show("Split", this::split);
  }

  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  private void split() {
    Snapshot start = document.snapshot();
    int count =
        Settings.DEFAULTS
            .with(DeviceOptions.IPUS.key(), ipus.getText().strip())
            .get(DeviceOptions.IPUS);
    Settings settings = start.settings().without(PlacementOptions.PIPELINING.key());
    if (pipelined.isSelected()) {
      settings =
          settings
              .with(PlacementOptions.PIPELINING, true)
              .with(depth.key(), batches.getText().strip());
      settings =
          settings.isTraining()
              ? settings.with(TrainingOptions.GRADIENT_ACCUMULATION, true)
              : settings;
    }
    Design wanted = new Design(start.model(), settings);
    String title = "Split over " + Units.counted(count, "IPU");
    workbench
        .tasks()
        .run(
            title,
            () -> BalancedSplit.over(wanted, count),
            split -> {
              if (document.snapshot() != start) {
                workbench
                    .sheets()
                    .warn("The model changed while it was being split, so the split was dropped.");
                return;
              }
              Edit edit = split.editFrom(start.model(), title);
              document.commit(
                  title,
                  start.withModel(edit.apply(start.model())).withSettings(split.settings()),
                  List.of(edit));
              workbench.editors().stream()
                  .filter(editor -> editor.document() == document)
                  .forEach(editor -> editor.colouring().set(Colouring.IPU));
            });
  }
}
