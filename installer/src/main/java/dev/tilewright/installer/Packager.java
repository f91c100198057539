package dev.tilewright.installer;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds the application image with jlink and jpackage, then an archive of it and the platform's
 * own kind of installer.
 */
public final class Packager {
  private static final String MODULES =
      "java.base,java.desktop,java.logging,java.management,java.scripting,java.sql,java.xml,jdk.jfr,jdk.management,jdk.unsupported,jdk.unsupported.desktop";

  private final Platform platform = Platform.current();
  private final Path project;
  private final String version;
  private final Path work;
  private final Path out;

  private Packager(Path project, String version) {
    this.project = project;
    this.version = version;
    work = project.resolve("installer/target/work");
    out = project.resolve("installer/target/dist");
  }

  /** Takes the project's folder and its version. */
  public static void main(String[] args) throws IOException, InterruptedException {
    new Packager(Path.of(args[0]).toRealPath(), args[1]).build();
  }

  private void build() throws IOException, InterruptedException {
    for (Path folder : List.of(work, out)) {
      Tools.delete(folder);
      Files.createDirectories(folder);
    }
    Path image = applicationImage(gatherInput());
    recordStartUpCache(image);
    if (platform == Platform.LINUX) {
      addLaunchScript(image);
    }
    Tools.run(
        work,
        "tar",
        "-a",
        "-cf",
        out.resolve(
            "tilewright-"
                + version
                + "-"
                + platform.id()
                + (platform == Platform.WINDOWS ? ".zip" : ".tar.gz")),
        platform.imageName);
    switch (platform) {
      case LINUX -> DebianPackage.build(image, work, out, version);
      case MAC -> nativeInstaller(image, List.of("--type", "dmg"));
      case WINDOWS ->
          nativeInstaller(image, List.of("--type", "msi", "--win-menu", "--win-dir-chooser"));
    }
    System.out.println("The packages are in " + out);
  }

  private Path gatherInput() throws IOException {
    Path input = work.resolve("input");
    Path licences = input.resolve("licences");
    List<Path> jars =
        Stream.of(
                Files.readString(project.resolve("installer/target/classpath.txt"))
                    .split(File.pathSeparator))
            .map(Path::of)
            .toList();
    Libraries.gather(jars, platform.id(), input, licences);
    for (String notice : List.of("LICENSE", "THIRD-PARTY.md")) {
      Files.copy(project.resolve(notice), Tools.file(licences, notice));
    }
    for (String standard : List.of("Apache-2.0", "BSD", "GPL-2", "LGPL-2.1")) {
      Path text = Path.of("/usr/share/common-licenses", standard);
      if (Files.exists(text)) {
        Files.copy(text, licences.resolve(standard));
      }
    }

    Files.writeString(work.resolve("onnx.properties"), Tools.resource("onnx.properties"));
    return input;
  }

  private Path applicationImage(Path input) throws IOException, InterruptedException {
    // The runtime keeps its java command, which records the cache and starts the bridge's process,
    // and its headers, against which the bridge is built.
    Tools.run(
        work,
        Tools.jdk("jlink"),
        "--add-modules",
        MODULES,
        "--strip-debug",
        "--no-man-pages",
        "--output",
        "runtime");
    Tools.run(
        work,
        Tools.jdk("jpackage"),
        "--type",
        "app-image",
        "--name",
        "tilewright",
        "--app-version",
        packageVersion(),
        "--input",
        input,
        "--runtime-image",
        "runtime",
        "--main-jar",
        "tilewright-app-" + version + ".jar",
        "--main-class",
        "dev.tilewright.app.Main",
        "--icon",
        Icon.write(platform, work),
        Stream.concat(javaOptions().stream(), Stream.of("-XX:AOTCache=$APPDIR/start.aot"))
            .flatMap(option -> Stream.of("--java-options", option))
            .toList(),
        switch (platform) {
          case LINUX -> List.of();
          case MAC -> List.of("--file-associations", "onnx.properties");
          case WINDOWS -> List.of("--win-console");
        });
    return work.resolve(platform.imageName);
  }

  /**
   * The cache is valid only for the class path that it was recorded with, so that is read from the
   * launcher's own configuration.
   */
  private void recordStartUpCache(Path image) throws IOException, InterruptedException {
    Path app = image.resolve(platform.appFolder);
    String key = "app.classpath=";
    String classPath =
        Files.readAllLines(app.resolve("tilewright.cfg")).stream()
            .filter(line -> line.startsWith(key))
            .map(line -> line.substring(key.length()).replace("$APPDIR", app.toString()))
            .collect(Collectors.joining(File.pathSeparator));
    Tools.run(
        app,
        image.resolve(platform.runtimeFolder).resolve("bin/java"),
        javaOptions(),
        "-XX:AOTCacheOutput=start.aot",
        "-cp",
        classPath,
        "dev.tilewright.app.Rehearsal",
        Files.createDirectories(work.resolve("rehearsal")));
  }

  /**
   * A launcher reads the configuration that has its name, and takes no options for the JVM. So
   * there are two, and a script chooses between them.
   */
  private static void addLaunchScript(Path image) throws IOException {
    Path launcher = image.resolve("bin/tilewright");
    Path app = image.resolve(Platform.LINUX.appFolder);
    String configuration = Files.readString(app.resolve("tilewright.cfg"));
    Files.copy(launcher, image.resolve("bin/tilewright-brief"), StandardCopyOption.COPY_ATTRIBUTES);
    Files.writeString(
        app.resolve("tilewright-brief.cfg"),
        configuration.replace(
            "[JavaOptions]", "[JavaOptions]\njava-options=-XX:TieredStopAtLevel=1"));
    Files.copy(launcher, image.resolve("bin/tilewright-full"), StandardCopyOption.COPY_ATTRIBUTES);
    Files.move(app.resolve("tilewright.cfg"), app.resolve("tilewright-full.cfg"));
    Files.writeString(launcher, Tools.resource("tilewright.sh"));
  }

  private void nativeInstaller(Path image, List<String> options)
      throws IOException, InterruptedException {
    Tools.run(
        work,
        Tools.jdk("jpackage"),
        options,
        "--app-image",
        image,
        "--name",
        "tilewright",
        "--app-version",
        packageVersion(),
        "--dest",
        out,
        "--license-file",
        project.resolve("LICENSE"),
        platform == Platform.WINDOWS
            ? List.of("--file-associations", "onnx.properties")
            : List.of());
  }

  /** Huge pages spare a growing heap most of its page faults. Only Linux has the option. */
  private List<String> javaOptions() throws IOException {
    return Stream.concat(
            Files.readAllLines(project.resolve("jvm.options")).stream()
                .filter(line -> line.startsWith("-")),
            platform == Platform.LINUX ? Stream.of("-XX:+UseTransparentHugePages") : Stream.empty())
        .toList();
  }

  /** macOS refuses a version that starts with zero. */
  private String packageVersion() {
    return platform == Platform.MAC ? version.replaceFirst("^0\\.", "") : version;
  }
}
