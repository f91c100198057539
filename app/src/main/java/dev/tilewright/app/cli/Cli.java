package dev.tilewright.app.cli;

import dev.tilewright.device.poplar.PoplarException;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.report.PlainText;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/**
 * The top command, which opens the window, and the one place where failures become messages and
 * exit codes.
 */
@Command(
    name = "tilewright",
    description =
        "Edits, compiles and profiles ONNX models for Graphcore IPUs. With no command it opens the window.",
    version = "Tilewright 0.1.0",
    subcommands = {
      // In the order of the help text.
      InspectCommand.class,
      ProfileCommand.class,
      EditCommand.class,
      DiffCommand.class,
      CompareCommand.class,
      RenderCommand.class,
      RunCommand.class,
      VerifyCommand.class,
      ExportCommand.class,
      MeasureCommand.class,
      CalibrateCommand.class,
      FixesCommand.class,
      TuneCommand.class,
      SweepCommand.class,
      DecoderCommand.class,
      LessonCommand.class,
      DevicesCommand.class,
      CompletionCommand.class,
    })
public final class Cli implements Runnable {
  private static final int FAILED = 1;
  private static final int WRONG_CALL = 2;

  private final Consumer<List<String>> window;

  @Parameters(paramLabel = "FILE", description = "Models to open, or example:NAME.")
  List<String> files = new ArrayList<>();

  @Option(
      names = "--log-level",
      scope = ScopeType.INHERIT,
      paramLabel = "LEVEL",
      description = "error, warning (the default), info or debug, which also shows stack traces.")
  Logging.Verbosity verbosity = Logging.Verbosity.WARNING;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  /**
   * Creates the command line around the action that opens the window and returns when it closes.
   */
  public Cli(Consumer<List<String>> window) {
    this.window = window;
  }

  /** Runs one command and returns its exit code. */
  public int run(PrintWriter out, PrintWriter err, String... args) {
    CommandLine line =
        new CommandLine(this)
            .setOut(out)
            .setErr(err)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExpandAtFiles(false)
            .setParameterExceptionHandler((wrong, _) -> explain(wrong, err))
            .setExecutionExceptionHandler((failure, _, _) -> report(failure, err))
            .setExecutionStrategy(
                parsed -> {
                  Logging.configure(verbosity, err);
                  try {
                    OutputGuard.check(parsed);
                  } catch (SettingsException | CommandFailure | InvalidPathException refusal) {
                    return report(refusal, err);
                  }
                  return new CommandLine.RunLast().execute(parsed);
                });
    try {
      int code = line.execute(args);
      if (out.checkError()) {
        err.println(
            "tilewright: cannot write to standard output: the disk is full, or the reader has gone");
        return Math.max(code, FAILED);
      }
      return code;
    } catch (OutOfMemoryError | StackOverflowError | LinkageError error) {
      return report(error, err);
    } finally {
      out.flush();
      err.flush();
    }
  }

  @Override
  public void run() {
    for (String file : files) {
      if (!file.startsWith("example:") && !Files.exists(Path.of(file))) {
        throw new SettingsException(
            "'" + file + "' is neither a command nor a file; see 'tilewright --help'");
      }
    }
    Desktop.require();
    window.accept(files);
  }

  private static int explain(ParameterException wrong, PrintWriter err) {
    err.println("tilewright: " + wrong.getMessage());
    err.println("See '" + wrong.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
    return WRONG_CALL;
  }

  private int report(Throwable failure, PrintWriter err) {
    err.println(
        "tilewright: "
            + describe(failure).lines().map(PlainText::of).collect(Collectors.joining("\n")));
    if (verbosity == Logging.Verbosity.DEBUG) {
      failure.printStackTrace(err);
    }
    return failure instanceof SettingsException ? WRONG_CALL : FAILED;
  }

  private static String describe(Throwable failure) {
    return switch (failure) {
      case UncheckedIOException wrapped when wrapped.getCause() != null ->
          describe(wrapped.getCause());
      case NoSuchFileException missing -> missing.getFile() + " does not exist";
      case AccessDeniedException denied -> "there is no permission to use " + denied.getFile();
      case IOException _,
          SettingsException _,
          CommandFailure _,
          ModelException _,
          PoplarException _ ->
          String.valueOf(failure.getMessage());
      case OutOfMemoryError _ -> "out of memory. Allow more, for example with JAVA_OPTS=-Xmx8g";
      default -> "internal error: " + failure + ". Add --log-level debug for the stack trace.";
    };
  }
}
