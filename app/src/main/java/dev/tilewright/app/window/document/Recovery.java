package dev.tilewright.app.window.document;

import static java.util.stream.Collectors.joining;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.background.Lane;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps a copy of each document with unsaved edits, so that a crash loses seconds at most.
 *
 * <p>A copy is a folder with the model, which only refers to external weights, and a description.
 * The description names the process that owns the copy; one whose owner has died is an orphan, and
 * is offered at the next start.
 */
public final class Recovery implements AutoCloseable {
  /** A copy that a window left behind. */
  public record Orphan(Path folder, String name, Instant written) {}

  private static final System.Logger LOG = System.getLogger(Recovery.class.getName());
  private static final int VERSION = 1;
  private static final String MODEL = "model.onnx";
  private static final String DESCRIPTION = "document.properties";

  private static final long LEAST_PAUSE_MILLIS = 1000;

  /** Writing takes at most about this share of the time, however large the model is. */
  private static final int PAUSE_PER_WRITE = 10;

  /** A copy that has been read back. Its history has no steps if they could not be replayed. */
  public record Restored(Origin origin, History history, List<String> warnings) {}

  private record Unsaved(Origin origin, Snapshot snapshot, History.Past past) {}

  private final Path root;
  private final Consumer<String> onFailure;
  private final Map<Path, Unsaved> pending = new ConcurrentHashMap<>();
  private final Map<Path, HistoryFiles> histories = new ConcurrentHashMap<>();
  private final Lane writer = new Lane();
  private volatile long pauseMillis = LEAST_PAUSE_MILLIS;
  private boolean failureReported;

  /** Keeps copies under a folder. {@code onFailure} is called once, on a background thread. */
  public Recovery(Path root, Consumer<String> onFailure) {
    this.root = root;
    this.onFailure = onFailure;
  }

  /** A place for the copy of one document. */
  public Path newSlot() {
    return root.resolve(UUID.randomUUID().toString());
  }

  /** Writes a copy shortly, unless a later snapshot replaces it first. */
  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failure.
  void keep(Path slot, Origin origin, History history) {
    if (pending.put(slot, new Unsaved(origin, history.current(), history.past())) == null) {
      writer.after(Duration.ofMillis(pauseMillis), () -> writePending(slot));
    }
  }

  /** Writes a copy of a document and its undo history shortly. */
  public void keep(Path slot, Document document) {
    keep(slot, document.origin(), document.history());
  }

  /** Removes a copy, since its work is saved or was given up. */
  public void discard(Path slot) {
    histories.remove(slot);
    pending.remove(slot);
    var _ = writer.after(Duration.ZERO, () -> delete(slot));
  }

  public List<Orphan> orphans() throws IOException {
    if (!Files.isDirectory(root)) {
      return List.of();
    }
    var orphans = new ArrayList<Orphan>();
    try (Stream<Path> slots = Files.list(root)) {
      for (Path slot : slots.filter(s -> Files.exists(s.resolve(DESCRIPTION))).sorted().toList()) {
        Properties about = describe(slot);
        if (!isAlive(about.getProperty("owner", ""))) {
          Instant written = Files.getLastModifiedTime(slot.resolve(DESCRIPTION)).toInstant();
          orphans.add(new Orphan(slot, about.getProperty("name", MODEL), written));
        }
      }
    }
    return orphans;
  }

  /** Reads a copy back, as a document that belongs to the original file. */
  public static Restored restore(Orphan orphan) throws IOException {
    Properties about = describe(orphan.folder());
    if (!about.getProperty("version", "1").equals(Integer.toString(VERSION))) {
      throw new IOException("The copy in " + orphan.folder() + " was made by a newer Tilewright.");
    }
    Optional<Path> file = Optional.ofNullable(about.getProperty("file")).map(Path::of);
    List<Path> allowed = about.getProperty("allowed", "").lines().map(Path::of).toList();
    Path copy = orphan.folder().resolve(MODEL);
    DataFolder data = DataFolder.beside(file.orElse(copy), allowed);
    Model model = ModelReader.read(copy, data);
    Optional<History> history = HistoryFiles.read(orphan.folder(), about, data, model);
    return new Restored(
        new Origin(orphan.name(), file, about.getProperty("stamp", ""), allowed),
        history.orElseGet(() -> new History(HistoryFiles.snapshotOf(model, "", about))),
        history.isEmpty() && about.containsKey("history.done")
            ? List.of("The model was recovered, but its undo history could not be.")
            : List.of());
  }

  /** Finishes what is under way, and writes the copies that were still waiting. */
  @Override
  public void close() {
    var _ =
        writer.after(
            Duration.ZERO, () -> List.copyOf(pending.keySet()).forEach(this::writePending));
    writer.finish();
  }

  private void writePending(Path slot) {
    Unsaved unsaved = pending.remove(slot);
    if (unsaved == null) {
      return;
    }
    long start = System.nanoTime();
    try {
      write(slot, unsaved);
    } catch (IOException | RuntimeException e) {
      if (!failureReported) {
        failureReported = true;
        onFailure.accept(
            "Unsaved edits cannot be protected against a crash. " + Failures.describe(e));
      }
    }
    pauseMillis =
        Math.max(LEAST_PAUSE_MILLIS, PAUSE_PER_WRITE * (System.nanoTime() - start) / 1_000_000);
  }

  private void write(Path slot, Unsaved unsaved) throws IOException {
    Origin origin = unsaved.origin();
    Snapshot snapshot = unsaved.snapshot();
    ModelWriter.writeReferring(snapshot.model(), Files.createDirectories(slot).resolve(MODEL));
    var about = new Properties();
    about.setProperty("version", Integer.toString(VERSION));
    about.setProperty("owner", identify(ProcessHandle.current()));
    about.setProperty("name", origin.name());
    about.setProperty("stamp", origin.stamp());
    about.setProperty(
        "allowed", origin.allowedFolders().stream().map(Path::toString).collect(joining("\n")));

    origin.file().ifPresent(file -> about.setProperty("file", file.toString()));
    HistoryFiles.describe(snapshot, "", about);
    HistoryFiles history = histories.computeIfAbsent(slot, HistoryFiles::new);
    try {
      history.write(unsaved.past(), about);
    } catch (ModelException tooLarge) {
      // The model matters more than the way to it.
      LOG.log(System.Logger.Level.DEBUG, "The undo history was not kept", tooLarge);
    }
    Path draft = slot.resolve(DESCRIPTION + ".tmp");
    try (Writer out = Files.newBufferedWriter(draft)) {
      about.store(out, null);
    }
    Files.move(draft, slot.resolve(DESCRIPTION), StandardCopyOption.ATOMIC_MOVE);
    history.removeStale();
  }

  private static Properties describe(Path slot) throws IOException {
    var about = new Properties();
    try (Reader in = Files.newBufferedReader(slot.resolve(DESCRIPTION))) {
      about.load(in);
    }
    return about;
  }

  /** Process numbers are reused, so the start time is part of a process's identity. */
  private static String identify(ProcessHandle process) {
    return process.pid()
        + "@"
        + process.info().startInstant().map(Instant::getEpochSecond).orElse(0L);
  }

  private static boolean isAlive(String owner) {
    Matcher pid = Pattern.compile("(\\d{1,18})@.*").matcher(owner);
    return pid.matches()
        && ProcessHandle.of(Long.parseLong(pid.group(1)))
            .map(Recovery::identify)
            .filter(owner::equals)
            .isPresent();
  }

  private static void delete(Path slot) {
    if (!Files.isDirectory(slot)) {
      return;
    }
    try (Stream<Path> files = Files.list(slot)) {
      // The description goes first, so that half a copy is never offered.
      Files.deleteIfExists(slot.resolve(DESCRIPTION));
      for (Path file : files.toList()) {
        Files.deleteIfExists(file);
      }
      Files.delete(slot);
    } catch (IOException e) {
      LOG.log(System.Logger.Level.DEBUG, "A recovery copy was not removed", e);
    }
  }
}
