package dev.tilewright.onnx.io;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.DataFile;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.FileBytes;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Payload;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Decides what a save does about one external data file. Bytes that another model may read are
 * never changed: the saved model gets a file of its own instead.
 *
 * @param location how the saved model will name the file
 * @param mustWrite false when the file holds the right bytes already
 */
record DataPlan(String location, Path file, DataLayout layout, boolean mustWrite) {
  /** Scripts, settings, arrays and profiles: what a command reads is never a place for weights. */
  private static final Pattern OTHER_DOCUMENTS =
      Pattern.compile("(?i).*\\.(onnx|json|toml|npy|npz|twprofile)");

  /**
   * The plans for all data files that a save touches. References to the others stay as they are.
   */
  static List<DataPlan> forSaving(Model model, Path target, DataFolder folder) throws IOException {
    Map<String, List<Initializer>> byLocation = new LinkedHashMap<>();
    for (Initializer tensor : StoredTensors.of(model)) {
      tensor
          .external()
          .ifPresent(
              place ->
                  byLocation
                      .computeIfAbsent(
                          place.location().replaceFirst("^(\\./)+", ""), _ -> new ArrayList<>())
                      .add(tensor));
    }
    Planner planner = new Planner(target, folder, byLocation.keySet());
    planner.requireNoData();
    List<DataPlan> plans = new ArrayList<>();
    for (List<Initializer> tensors : byLocation.values()) {
      if (tensors.stream().anyMatch(Initializer::isAvailable)) {
        planner.plan(tensors).ifPresent(plans::add);
      }
    }
    return plans;
  }

  /** The name of the data file that a model gets when nobody has chosen one. */
  static String ownLocation(Path model) {
    return model.getFileName() + ".data";
  }

  private static final class Planner {
    private final Path target;
    private final DataFolder folder;
    private final Set<String> locations;
    private final Set<Path> claimed = new HashSet<>();
    private final DataUsers users = new DataUsers();

    Planner(Path target, DataFolder folder, Set<String> locations) {
      this.target = target;
      this.folder = folder;
      this.locations = locations;
    }

    /** Refuses to put the model where another keeps its weights. */
    void requireNoData() {
      if (Files.exists(target) && !DataUsers.isNamedAsModel(target)) {
        users.of(target).stream()
            .findFirst()
            .ifPresent(
                user -> {
                  throw new ModelException(
                      target + " holds the weights of " + user, "Choose another name.");
                });
      }
    }

    Optional<DataPlan> plan(List<Initializer> tensors) throws IOException {
      String location = tensors.getFirst().external().orElseThrow().location();
      Optional<DataFile> found =
          tensors.stream()
              .flatMap(tensor -> tensor.payload().dataFile().stream())
              .filter(file -> file.location().equals(location))
              .findFirst();
      if (found.isEmpty()) {
        return Optional.of(create(location, tensors));
      }
      DataFile home = found.get();
      if (!home.folder().locate(".").equals(folder.locate("."))) {
        boolean staysInside =
            !Path.of(location).isAbsolute()
                && folder.locate(location).startsWith(folder.locate("."));
        return Optional.of(copy(staysInside ? location : ownLocation(target), tensors));
      }
      // The link of a download cache is followed only for a model that is itself such a link.
      if (!folder.permits(location)) {
        return Optional.of(copy(ownLocation(target), tensors));
      }
      Path file = folder.locate(location);
      claimed.add(file);
      if (home.contents().isCurrent()
          && tensors.stream().allMatch(tensor -> isUntouched(tensor, home))) {
        return Optional.empty();
      }
      MemorySegment existing = contentsOf(file);
      DataLayout layout = DataLayout.updating(tensors, existing);
      boolean isHeld = layout.isHeldBy(existing);
      boolean mayChange =
          isHeld
              || (!isLink(location)
                  && (layout.onlyAppends()
                      || ((home.isNewCopy() || users.uses(target, file))
                          && otherUser(file).isEmpty())));
      return Optional.of(
          mayChange
              ? new DataPlan(location, file, layout, !isHeld)
              : copy(ownLocation(target), tensors));
    }

    private static boolean isUntouched(Initializer tensor, DataFile home) {
      return tensor
          .payload()
          .equals(new Payload.External(home, tensor.external().orElseThrow().offset()));
    }

    /** A file that the user named: it is replaced, as PopART does, unless something needs it. */
    private DataPlan create(String location, List<Initializer> tensors) throws IOException {
      if (location.equals(ownLocation(target))) {
        return copy(location, tensors);
      }
      Path file = folder.resolve(location);
      if (file.equals(target) || !claimed.add(file)) {
        throw refusal(location, "names the model or another of its data files");
      }
      if (!Files.isDirectory(requireNonNull(file.getParent()))) {
        throw new ModelException(
            "Cannot save tensors to '" + location + "': parent directory does not exist",
            "Create " + file.getParent() + " first.");
      }
      DataLayout layout = DataLayout.compact(tensors);
      boolean isHeld = holdsExactly(file, layout);
      if (!isHeld && Files.exists(file)) {
        Optional<Path> user = otherUser(file);
        if (user.isPresent()) {
          throw refusal(location, "holds the weights of " + user.get());
        }
        if (isLink(location)
            || (OTHER_DOCUMENTS.matcher(location).matches() && !users.uses(target, file))) {
          throw refusal(location, "names a file that is not this model's to replace");
        }
      }
      return new DataPlan(location, file, layout, !isHeld);
    }

    private static ModelException refusal(String location, String reason) {
      return new ModelException(
          "The external data location '" + location + "' " + reason, "Choose another location.");
    }

    /** A file of the saved model's own, under another name if the wanted one is someone else's. */
    private DataPlan copy(String wanted, List<Initializer> tensors) throws IOException {
      DataLayout layout = DataLayout.compact(tensors);
      String own =
          tensors.getFirst().external().orElseThrow().location().replaceFirst("^(\\./)+", "");
      for (int attempt = 0; ; attempt++) {
        String name = attempt == 0 ? wanted : wanted + "." + attempt;
        Path file = folder.locate(name);
        boolean isForOthers = locations.contains(name) && !name.equals(own);
        if (file.equals(target)
            || isForOthers
            || isLink(name)
            || !folder.permits(name)
            || !claimed.add(file)) {
          continue;
        }
        boolean isHeld = holdsExactly(file, layout);
        if (isHeld
            || !Files.exists(file)
            || (users.uses(target, file)
                && otherUser(file).isEmpty()
                && !isReadFrom(file, tensors))) {
          Files.createDirectories(file.getParent());
          return new DataPlan(name, file, layout, !isHeld);
        }
      }
    }

    private static boolean isReadFrom(Path file, List<Initializer> tensors) {
      return tensors.stream()
          .flatMap(tensor -> tensor.payload().dataFile().stream())
          .distinct()
          .anyMatch(source -> source.folder().locate(source.location()).equals(file));
    }

    /** Nobody can tell who else reaches a file through a link. */
    private boolean isLink(String location) {
      return Files.isSymbolicLink(folder.folder().resolve(location));
    }

    /** A model that reads the file, other than the one that this save replaces. */
    private Optional<Path> otherUser(Path file) {
      boolean replacesFile = !Files.isSymbolicLink(target);
      return users.of(file).stream()
          .filter(user -> !user.equals(target))
          .filter(
              user ->
                  !(replacesFile
                      && Files.isSymbolicLink(user)
                      && DataUsers.isSameFile(user, target)))
          .findFirst();
    }

    private static boolean holdsExactly(Path file, DataLayout layout) throws IOException {
      return Files.isRegularFile(file)
          && Files.size(file) == layout.size()
          && layout.isHeldBy(contentsOf(file));
    }

    private static MemorySegment contentsOf(Path file) throws IOException {
      return Files.exists(file) ? FileBytes.open(file).bytes() : MemorySegment.NULL;
    }
  }
}
