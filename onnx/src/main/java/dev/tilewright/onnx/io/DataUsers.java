package dev.tilewright.onnx.io;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.ExternalLocation;
import dev.tilewright.onnx.model.ModelException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the models on disk that keep weights in a file, so that a save can leave it alone. */
public final class DataUsers {
  /** A location such as {@code weights/layer0/w.bin} puts a model this far above its data. */
  private static final int FOLDERS_ABOVE = 2;

  /** Writers begin a model with its IR version: field 1, then a small number. */
  private static final int IR_VERSION_TAG = 0x08;

  private static final int LARGEST_IR_VERSION = 31;

  private final Map<Path, Set<Path>> filesOfModel = new HashMap<>();

  /** The models in a file's folder, or a little above it, that refer to the file. */
  public List<Path> of(Path file) {
    Path absolute = file.toAbsolutePath().normalize();
    List<Path> users = new ArrayList<>();
    Path folder = absolute.getParent();
    for (int level = 0; folder != null && level <= FOLDERS_ABOVE; level++) {
      for (Path model : modelsIn(folder, level == 0)) {
        if (uses(model, absolute)) {
          users.add(model);
        }
      }
      folder = folder.getParent();
    }
    return users;
  }

  /** Whether a model refers to a file. What is no model refers to nothing. */
  public boolean uses(Path model, Path file) {
    return filesOfModel.computeIfAbsent(model, DataUsers::dataFilesOf).stream()
        .anyMatch(used -> isSameFile(used, file));
  }

  /** Whether two paths are one name, or lead to one file. */
  public static boolean isSameFile(Path first, Path second) {
    try {
      return Files.isSameFile(
          first.toAbsolutePath().normalize(), second.toAbsolutePath().normalize());
    } catch (IOException oneIsMissing) {
      return false;
    }
  }

  private static Set<Path> dataFilesOf(Path model) {
    try {
      DataFolder folder = DataFolder.beside(model, List.of());
      return StoredTensors.of(ModelReader.read(model, folder)).stream()
          .flatMap(tensor -> tensor.external().stream())
          .map(ExternalLocation::location)
          .distinct()
          .map(folder::locate)
          .collect(Collectors.toSet());
    } catch (ModelException noModel) {
      return Set.of();
    }
  }

  private static List<Path> modelsIn(Path folder, boolean underAnyName) {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> isNamedAsModel(file) || (underAnyName && beginsAsModel(file)))
          .sorted()
          .toList();
    } catch (IOException unreadable) {
      return List.of();
    }
  }

  static boolean isNamedAsModel(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".onnx");
  }

  private static boolean beginsAsModel(Path file) {
    if (!Files.isRegularFile(file) || file.toString().endsWith(Drafts.EXTENSION)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      return in.read() == IR_VERSION_TAG && in.read() <= LARGEST_IR_VERSION;
    } catch (IOException unreadable) {
      return false;
    }
  }
}
