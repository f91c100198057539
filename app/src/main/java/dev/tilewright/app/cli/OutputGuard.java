package dev.tilewright.app.cli;

import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.onnx.io.DataUsers;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/**
 * Refuses, before any work is done, a call whose output would replace what it reads, a model's
 * weights, or another of its outputs. It goes by the names of the options, so it covers every
 * command.
 */
final class OutputGuard {
  private static final Set<String> WRITING =
      Set.of("-o", "--output", "--outputs", "--save-model", "--save-config", "--strip");

  /** What a file is to a command. A model or its settings may be saved over themselves. */
  private enum Role {
    MODEL,
    SETTINGS,
    OTHER
  }

  /**
   * @param argument how the call names the file, for messages
   */
  private record Use(Path file, Role role, String argument) {}

  private final List<Use> reads = new ArrayList<>();
  private final List<Use> writes = new ArrayList<>();

  private OutputGuard() {}

  static void check(ParseResult call) {
    ParseResult command = call;
    while (command.hasSubcommand()) {
      command = command.subcommand();
    }
    OutputGuard guard = new OutputGuard();
    command
        .matchedPositionalsSet()
        .forEach(
            parameter ->
                parameter
                    .originalStringValues()
                    .forEach(text -> guard.read(text, Role.MODEL, parameter.paramLabel())));
    command.matchedOptionsSet().forEach(guard::note);
    if (command.commandSpec().findOption("--save-config") != null
        && !command.hasMatchedOption("--save-config")) {
      guard.addSettingsBesideTheModel();
    }
    guard.writes.forEach(guard::requireFree);
  }

  private void note(OptionSpec option) {
    String name = option.shortestName();
    Role role =
        option.paramLabel().endsWith(".onnx")
            ? Role.MODEL
            : name.endsWith("config") ? Role.SETTINGS : Role.OTHER;
    for (String text : option.originalStringValues()) {
      if (Stream.of(option.names()).anyMatch(WRITING::contains)) {
        writes.add(new Use(Path.of(text), role, name));
      } else {
        read(text, role, name);
        // As in --inputs x=x.npy and --set target=chip.toml.
        read(text.substring(text.indexOf('=') + 1), role, name);
      }
    }
  }

  private void read(String text, Role role, String argument) {
    if (new File(text).isFile()) {
      reads.add(new Use(Path.of(text), role, argument));
    }
  }

  /** Nobody asked for this file by name, so it may replace only the settings of the same model. */
  private void addSettingsBesideTheModel() {
    for (Use model : List.copyOf(writes)) {
      boolean inPlace =
          reads.stream().anyMatch(read -> DataUsers.isSameFile(read.file(), model.file()));
      if (model.role() == Role.MODEL) {
        writes.add(
            new Use(
                SettingsFiles.beside(model.file()),
                inPlace ? Role.SETTINGS : Role.OTHER,
                "the settings beside " + model.argument()));
      }
    }
  }

  private void requireFree(Use write) {
    for (Use other : writes.subList(0, writes.indexOf(write))) {
      if (DataUsers.isSameFile(other.file(), write.file())) {
        throw new SettingsException(
            other.argument() + " and " + write.argument() + " would both write " + write.file());
      }
    }
    if (!Files.exists(write.file())) {
      if (!Files.isDirectory(write.file().toAbsolutePath().resolveSibling(""))) {
        throw new CommandFailure(
            "Cannot write " + write.file() + ": its parent directory does not exist");
      }
      return;
    }
    DataUsers users = new DataUsers();
    for (Use read : reads) {
      if (DataUsers.isSameFile(read.file(), write.file())
          && (read.role() != write.role() || write.role() == Role.OTHER)) {
        throw refusal(write, "which the command reads as " + read.argument());
      }
      if (read.role() == Role.MODEL && users.uses(read.file(), write.file())) {
        throw refusal(write, "which holds the weights of " + read.file());
      }
    }
  }

  private static SettingsException refusal(Use write, String reason) {
    return new SettingsException(
        write.argument()
            + " would replace "
            + write.file()
            + ", "
            + reason
            + "; choose another name");
  }
}
