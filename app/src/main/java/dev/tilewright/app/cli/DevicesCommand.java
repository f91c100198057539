package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.target.Installation;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.TargetFile;
import dev.tilewright.device.target.Targets;
import dev.tilewright.onnx.report.Units;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Lists the targets and what this computer has of Graphcore's. */
@Command(
    name = "devices",
    description = "Lists the targets, and whether a Poplar SDK and IPUs were found.")
final class DevicesCommand implements Runnable {
  private static final String ROW = "%-8s%-14s%6s%13s%11s%12s%13s%n";

  @Parameters(
      arity = "0..1",
      paramLabel = "TARGET",
      description = "Print all constants of this target, as a target file to start from.")
  @Nullable String name;

  @Option(
      names = "--build-bridge",
      description =
          "Build the bridge to the enabled Poplar SDK first. It needs CMake and a C++ compiler.")
  boolean build;

  @Spec @Nullable CommandSpec spec;

  @Override
  public void run() {
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    Bridge bridge = Bridge.system();
    if (build) {
      spec.commandLine().getErr().println("Built " + bridge.build());
    }
    if (name != null) {
      out.print(TargetFile.toToml(TargetFile.resolve(name)));
      return;
    }
    out.printf(
        ROW, "Target", "Architecture", "Tiles", "Tile memory", "Clock", "Half peak", "Float peak");
    Targets.all().forEach(target -> print(target, out));
    Installation found = bridge.installation();
    out.println();
    out.println("Poplar SDK: " + found.sdk().map(Path::toString).orElse("not found"));
    out.println("Bridge: " + bridge.library().map(Path::toString).orElse("not built"));
    if (bridge.missing().isPresent()) {
      out.println("IPUs: " + found.ipus().orElse("none found"));
      out.println("The IPU model needs none of these; its figures are estimated.");
      out.println(
          "device = poplar-model and device = ipu cannot be used. " + bridge.missing().get());
      return;
    }
    List<Bridge.Device> devices = bridge.devices();
    out.println(
        devices.isEmpty()
            ? "IPUs: none found; device = poplar-model needs none"
            : "IPUs, as Poplar groups them:");
    devices.forEach(
        device ->
            out.printf(
                "  device %d: %d x %s, %d tiles each%n",
                device.id(), device.ipus(), device.architecture(), device.tilesPerIpu()));
  }

  private static void print(Target target, PrintWriter out) {
    Target.MatrixUnit unit = target.matrixUnit();
    double tileHertz = (double) target.tilesPerIpu() * target.clockHz();
    // A unit multiplies four halves or one float each cycle, and a multiply-add is two operations.
    out.printf(
        ROW,
        target.name(),
        target.architecture(),
        target.tilesPerIpu(),
        Units.bytes(target.bytesPerTile()),
        Units.count((double) target.clockHz()) + "Hz",
        Units.count(tileHertz * unit.halfUnits() * 8) + "FLOPS",
        Units.count(tileHertz * unit.floatUnits() * 2) + "FLOPS");
  }
}
