package dev.tilewright.compiler;

import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.lower.Lowering;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.timing.Estimate;
import dev.tilewright.device.timing.ProfileBuilder;
import java.util.List;
import java.util.Set;

/**
 * A compiled model that has not been profiled yet.
 *
 * @param uncounted what the program leaves out of the model
 */
public record Lowered(Program program, List<Uncounted> uncounted) {
  static Lowered of(Ir forward, Set<String> pinned, Reuse reuse) {
    Program program = Lowering.lower(Passes.rest(forward, reuse), reuse.costs());
    Cancellation.check();
    return new Lowered(program, Coverage.of(program, forward.model(), forward.settings(), pinned));
  }

  /** The main figures of the profile. */
  public Estimate estimate() {
    return ProfileBuilder.of(program).estimate();
  }

  public Compilation profiled() {
    return new Compilation(program, ProfileBuilder.of(program).profile().leavingOut(uncounted));
  }
}
