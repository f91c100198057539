package dev.tilewright.app;

import dev.tilewright.app.cli.Cli;
import dev.tilewright.app.window.WorkbenchLauncher;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** The entry point. Only opening the window loads JavaFX. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    PrintWriter out =
        new PrintWriter(
            new StandardOutput(new FileOutputStream(FileDescriptor.out)),
            true,
            StandardCharsets.UTF_8);
    PrintWriter err = new PrintWriter(System.err, true, StandardCharsets.UTF_8);
    System.exit(new Cli(Main::openWindow).run(out, err, args));
  }

  private static void openWindow(List<String> files) {
    WorkbenchLauncher.open(files);
  }
}
