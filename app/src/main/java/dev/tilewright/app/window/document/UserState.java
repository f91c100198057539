package dev.tilewright.app.window.document;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the window remembers between runs: the theme, the layout and the recent files. */
public final class UserState {
  private static final System.Logger LOG = System.getLogger(UserState.class.getName());
  private static final String VERSION = "1";
  private static final int MOST_RECENT = 10;

  private final Path folder;
  private final Properties values = new Properties();

  /** Reads the state kept in a folder. A missing or damaged file gives the defaults. */
  public UserState(Path folder) {
    this.folder = folder;
    try (Reader in = Files.newBufferedReader(file())) {
      values.load(in);
    } catch (IOException | IllegalArgumentException e) {
      LOG.log(System.Logger.Level.DEBUG, "No window state was read", e);
    }
  }

  /** The platform's usual place, unless {@code TILEWRIGHT_HOME} names another. */
  public static Path defaultFolder() {
    String own = System.getenv("TILEWRIGHT_HOME");
    if (own != null && !own.isBlank()) {
      return Path.of(own);
    }
    Path home = Path.of(System.getProperty("user.home"));
    if (System.getProperty("os.name").startsWith("Mac")) {
      return home.resolve("Library/Application Support/Tilewright");
    }
    return Stream.of("APPDATA", "XDG_CONFIG_HOME")
        .flatMap(variable -> Stream.ofNullable(System.getenv(variable)))
        .filter(value -> !value.isBlank())
        .map(Path::of)
        .findFirst()
        .orElse(home.resolve(".config"))
        .resolve("tilewright");
  }

  public Path folder() {
    return folder;
  }

  public boolean isDark() {
    return "dark".equals(values.getProperty("theme"));
  }

  public void setDark(boolean dark) {
    values.setProperty("theme", dark ? "dark" : "light");
    write();
  }

  /** A remembered number, or the fallback if there is none that makes sense. */
  public double number(String key, double fallback) {
    String text = values.getProperty("layout." + key, "");
    return text.matches("\\d+(\\.\\d+)?") ? Double.parseDouble(text) : fallback;
  }

  public void setNumbers(Map<String, Double> numbers) {
    numbers.forEach((key, number) -> values.setProperty("layout." + key, number.toString()));
    write();
  }

  /** The files opened last that still exist, newest first. */
  public List<Path> recentFiles() {
    return IntStream.range(0, MOST_RECENT)
        .boxed()
        .flatMap(i -> Stream.ofNullable(values.getProperty("recent." + i)))
        .map(File::new)
        .filter(File::isFile)
        .map(File::toPath)
        .toList();
  }

  public void addRecent(Path file) {
    List<Path> files =
        Stream.concat(Stream.of(file.toAbsolutePath().normalize()), recentFiles().stream())
            .distinct()
            .limit(MOST_RECENT)
            .toList();
    values.keySet().removeIf(key -> key.toString().startsWith("recent."));
    for (int i = 0; i < files.size(); i++) {
      values.setProperty("recent." + i, files.get(i).toString());
    }
    write();
  }

  /** The folder of lessons that was opened last, if it is still there. */
  public Optional<Path> lessonFolder() {
    return Optional.ofNullable(values.getProperty("lessons"))
        .map(File::new)
        .filter(File::isDirectory)
        .map(File::toPath);
  }

  public void setLessonFolder(Path lessons) {
    values.setProperty("lessons", lessons.toAbsolutePath().normalize().toString());
    write();
  }

  private Path file() {
    return folder.resolve("window.properties");
  }

  private void write() {
    values.putIfAbsent("version", VERSION);
    try {
      Path draft = Files.createTempFile(Files.createDirectories(folder), "window", ".tmp");
      try (Writer out = Files.newBufferedWriter(draft)) {
        values.store(out, null);
      }
      Files.move(draft, file(), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      LOG.log(System.Logger.Level.WARNING, "The window's state was not kept: " + e.getMessage());
    }
  }
}
