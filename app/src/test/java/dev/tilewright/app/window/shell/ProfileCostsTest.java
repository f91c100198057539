package dev.tilewright.app.window.shell;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.editor.view.inspector.NodeCosts.Fact;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.resources.Example;
import dev.tilewright.resources.Examples;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ProfileCostsTest {
  @Test
  void aSplitNodeSaysHowMuchOfItsTimeIsItsCollective() {
    Example example = Examples.named("decoder").orElseThrow();
    Settings settings = Settings.fromToml(example.variants().get("tensor-parallel"));
    Profile profile = Compiler.compile(example.model(), settings).profile();
    StepProfile reduce =
        profile.steps().stream()
            .filter(step -> step.kind() == StepProfile.Kind.COLLECTIVE)
            .findFirst()
            .orElseThrow();
    NodeId node = profile.ops().get(reduce.op()).id().orElseThrow();

    assertThat(new ProfileCosts(profile, settings, false).facts(Set.of(node)))
        .contains(
            new Fact("Collectives", Units.count(reduce.work().cycles()) + " of those cycles"));
  }
}
