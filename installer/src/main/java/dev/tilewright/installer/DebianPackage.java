package dev.tilewright.installer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Wraps the application image as a .deb. jpackage's own .deb depends on neither GTK nor pango, puts
 * nothing on the PATH and registers its menu entry through scripts; plain files in the usual places
 * need no scripts at all.
 */
final class DebianPackage {
  private DebianPackage() {}

  static void build(Path image, Path work, Path out, String version)
      throws IOException, InterruptedException {
    Path root = work.resolve("deb");
    Tools.run(work, "cp", "-a", image, Tools.file(root, "opt/tilewright"));
    Files.createSymbolicLink(
        Tools.file(root, "usr/bin/tilewright"), Path.of("/opt/tilewright/bin/tilewright"));
    Files.writeString(
        Tools.file(root, "usr/share/applications/tilewright.desktop"),
        Tools.resource("tilewright.desktop"));
    Files.writeString(
        Tools.file(root, "usr/share/mime/packages/tilewright.xml"),
        Tools.resource("tilewright-mime.xml"));
    Files.write(
        Tools.file(root, "usr/share/icons/hicolor/256x256/apps/tilewright.png"), Icon.png());
    Files.copy(
        image.resolve("lib/app/licences/LICENSE"),
        Tools.file(root, "usr/share/doc/tilewright/copyright"));
    Tools.run(
        new ProcessBuilder()
            .inheritIO()
            .redirectOutput(
                Tools.file(root, "usr/share/bash-completion/completions/tilewright").toFile()),
        work,
        image.resolve("bin/tilewright"),
        "completion");
    String architecture = Platform.isArm() ? "arm64" : "amd64";
    long bytes = Tools.below(root).stream().mapToLong(file -> file.toFile().length()).sum();
    Files.writeString(
        Tools.file(root, "DEBIAN/control"),
        Tools.resource("control")
            .replace("@VERSION@", version)
            .replace("@ARCHITECTURE@", architecture)
            .replace("@KIBIBYTES@", String.valueOf(bytes / 1024)));
    Tools.run(
        work,
        "dpkg-deb",
        "--root-owner-group",
        "-Zgzip",
        "--build",
        root,
        out.resolve("tilewright_" + version + "_" + architecture + ".deb"));
  }
}
