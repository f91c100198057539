package dev.tilewright.onnx.io;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.ExternalLocation;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One save of a model and its data files. Every byte is on disk before the first rename, and after
 * each rename the model file and the data that it names belong together.
 */
final class Save {
  private final Model model;
  private final Path target;
  private final List<DataPlan> plans;
  private final Runnable checkpoint;

  /**
   * Plans a save.
   *
   * @param checkpoint runs between the steps; tests look at the disk from it, or fail the save
   */
  Save(Model model, Path file, List<Path> allowedFolders, Runnable checkpoint) throws IOException {
    this.model = model;
    this.target = Drafts.destinationOfName(file);
    this.plans =
        DataPlan.forSaving(
            model, target, new DataFolder(requireNonNull(target.getParent()), allowedFolders));
    this.checkpoint = checkpoint;
  }

  void run() throws IOException {
    try (Drafts drafts = new Drafts()) {
      Map<Path, Path> data = new LinkedHashMap<>();
      for (DataPlan plan : plans) {
        if (plan.mustWrite()) {
          data.put(
              plan.file(), drafts.write(Drafts.destination(plan.file()), plan.layout()::writeTo));
          checkpoint.run();
        }
      }
      Path finished = drafts.write(target, encode(Map.of())::writeTo);
      checkpoint.run();
      if (Files.exists(target) && data.keySet().stream().anyMatch(Files::exists)) {
        replacePair(drafts, data, finished);
      } else {
        placeAll(drafts, data, finished);
      }
    }
  }

  /**
   * Two files cannot be replaced at once. So an interim model points at the drafts of the new data
   * while copies of those drafts replace the old data.
   */
  private void replacePair(Drafts drafts, Map<Path, Path> data, Path finished) throws IOException {
    Path interim = drafts.write(target, encode(data)::writeTo);
    Map<Path, Path> twins = new LinkedHashMap<>();
    for (Map.Entry<Path, Path> file : data.entrySet()) {
      twins.put(file.getKey(), drafts.twin(file.getValue()));
    }
    checkpoint.run();
    drafts.place(interim, target);
    data.values().forEach(drafts::keep);
    checkpoint.run();
    placeAll(drafts, twins, finished);
    for (Path draft : data.values()) {
      Files.delete(draft);
    }
  }

  private void placeAll(Drafts drafts, Map<Path, Path> data, Path finished) throws IOException {
    for (Map.Entry<Path, Path> file : data.entrySet()) {
      drafts.place(file.getValue(), file.getKey());
      checkpoint.run();
    }
    drafts.place(finished, target);
  }

  /** The model with each tensor pointing at its planned place, or at the draft standing in. */
  private EncodedMessage encode(Map<Path, Path> standIns) {
    IdentityHashMap<Initializer, ExternalLocation> places = new IdentityHashMap<>();
    for (DataPlan plan : plans) {
      Path draft = standIns.get(plan.file());
      String location =
          draft == null
              ? plan.location()
              : Path.of(plan.location())
                  .resolveSibling(draft.getFileName())
                  .toString()
                  .replace('\\', '/');
      plan.layout()
          .pieces()
          .forEach(
              piece -> places.put(piece.tensor(), new ExternalLocation(location, piece.offset())));
    }
    return ModelEncoder.model(
        places.isEmpty()
            ? model
            : StoredTensors.map(
                model,
                tensor -> {
                  ExternalLocation place = places.get(tensor);
                  return place == null || tensor.external().equals(Optional.of(place))
                      ? tensor
                      : tensor.storedAt(place);
                }));
  }
}
