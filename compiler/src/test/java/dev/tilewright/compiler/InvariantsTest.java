package dev.tilewright.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.place.Place;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class InvariantsTest {
  private static List<String> after(UnaryOperator<List<Op>> damage) {
    Ir ir = Passes.forward(Fixtures.layers(2, 4, 4), Settings.DEFAULTS, Map.of());
    Strategy strategy = Place.run(ir);
    ir.setOps(damage.apply(ir.ops()));
    return Invariants.check(ir, strategy, false);
  }

  @Test
  void soundOpsBreakNothing() {
    assertThat(after(ops -> ops)).isEmpty();
  }

  @Test
  void eachKindOfDamageIsNamed() {
    assertThat(after(List::reversed)).anyMatch(text -> text.contains("before it is written"));
    assertThat(after(ops -> ops.subList(0, 1)))
        .anyMatch(text -> text.contains("nothing computes h1"));
    assertThat(after(ops -> Stream.concat(ops.stream(), Stream.of(ops.getLast())).toList()))
        .anyMatch(text -> text.contains("occurs twice"))
        .anyMatch(text -> text.contains("a second time"));
    assertThat(
            after(
                ops -> ops.stream().map(op -> op.at(op.placement().onIpu(1).inStage(0))).toList()))
        .anyMatch(text -> text.contains("on no IPU"))
        .anyMatch(text -> text.contains("stage without pipelining"));
  }

  @Test
  void aTensorWithoutAHomeIsNamedOnceHomesAreDue() {
    assertThat(
            Invariants.check(
                Passes.forward(Fixtures.layers(1, 4, 4), Settings.DEFAULTS, Map.of()), null, true))
        .anyMatch(text -> text.contains("touches w0, which has no home"));
  }
}
