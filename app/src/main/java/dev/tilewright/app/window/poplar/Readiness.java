package dev.tilewright.app.window.poplar;

import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Optional;

/** Whether a snapshot can go to PopART, and what stands in its way. */
record Readiness(Optional<PopartExport> export, List<Problem> problems) {
  static Readiness of(Snapshot snapshot) {
    try {
      PopartExport export = PopartExport.of(snapshot.model(), snapshot.settings());
      return new Readiness(Optional.of(export).filter(PopartExport::isReady), export.problems());
    } catch (ModelException broken) {
      return new Readiness(Optional.empty(), broken.problems());
    } catch (SettingsException wrong) {
      return new Readiness(
          Optional.empty(), List.of(Problem.error(String.valueOf(wrong.getMessage()), "")));
    }
  }

  String headline() {
    long errors = problems.stream().filter(Problem::isError).count();
    return export
        .map(
            ready ->
                "Ready for PopART: "
                    + Units.counted(ready.model().graph().nodes().size(), "node")
                    + " at opset 11")
        .orElse("Not ready for PopART: " + Units.counted(errors, "problem"));
  }
}
