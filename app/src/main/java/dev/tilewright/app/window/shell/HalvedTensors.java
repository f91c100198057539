package dev.tilewright.app.window.shell;

import dev.tilewright.compiler.Compilation;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.editor.paint.Marks;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tells which of a model's float32 tensors the device holds as float16. */
final class HalvedTensors {
  private HalvedTensors() {}

  static Predicate<String> of(Settings settings, @Nullable Compilation compilation) {
    if (settings.get(PlanningOptions.PRECISION) != Choices.Precision.HALF) {
      return Marks.NONE_HALVED;
    }
    Set<String> kept =
        Optional.ofNullable(compilation).stream()
            .flatMap(compiled -> compiled.program().buffers().stream())
            .filter(buffer -> buffer.info().type() == ElementType.FLOAT32)
            .map(Buffer::name)
            .collect(Collectors.toSet());
    return name -> !kept.contains(name);
  }
}
