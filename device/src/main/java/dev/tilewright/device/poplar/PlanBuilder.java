package dev.tilewright.device.poplar;

import dev.tilewright.device.program.Machine;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.Choices.Device;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.Circumstances;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.device.settings.ValueKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Sorts every setting into the part of a PopART session that it belongs to. */
final class PlanBuilder {
  /**
   * Settings that shape the exported model, the device or the data flow, and are no session option.
   */
  private static final Set<String> ELSEWHERE =
      Set.of(
          "target",
          "device",
          "ipus",
          "tilesPerIpu",
          "virtualGraphSplitRatios",
          "syncPattern",
          "dims",
          "shapes",
          "values",
          "precision",
          "partialsType",
          "availableMemoryProportion",
          "batchesPerStep",
          "anchors",
          "exchangeStrategy",
          "randomSeed",
          "loss",
          "optimizer",
          "patterns",
          "tensorLocationSettingsOverride");

  private static final List<String> PLANNERS =
      List.of("convolutionOptions", "matmulOptions", "lstmOptions");
  private static final List<String> TYPED_MAPS =
      List.of(
          "bufferingDepthMap",
          "prefetchBufferingDepthMap",
          "experimentalSettings.customTransformApplierSettings");
  private static final List<String> PATTERN_LEVELS =
      List.of("NoPatterns", "Minimal", "Default", "All");
  private final Settings settings;
  private final Map<String, String> entries;

  PlanBuilder(Settings settings) {
    this.settings = settings;
    entries = settings.entries();
  }

  SessionPlan build(Machine machine, Map<String, AnchorType> anchors) {
    boolean real = settings.get(DeviceOptions.DEVICE) == Device.IPU;
    // Without virtual graphs PopART refuses more than one IPU for each replica
    // (popx/irlowering.cpp).
    int used =
        settings.find(PlacementOptions.VIRTUAL_GRAPH_MODE).equals(Optional.of(VirtualGraphMode.OFF))
            ? machine.replicas()
            : machine.ipus();
    // IPUs come only in powers of two.
    int ipus = used == 1 ? 1 : Integer.highestOneBit(used - 1) * 2;
    var hardware =
        new SessionPlan.Hardware(
            real,
            real ? ipus : used,
            machine.target().tilesPerIpu(),
            settings.find(DeviceOptions.TILES_PER_IPU).isEmpty(),
            machine.target().architecture(),
            text("syncPattern"));
    return new SessionPlan(
        hardware,
        fields(),
        maps(),
        members(),
        overrides(),
        patterns(),
        settings.get(FlowOptions.BATCHES_PER_STEP),
        anchors,
        text(FlowOptions.EXCHANGE_STRATEGY.key()),
        settings.find(TrainingOptions.LOSS).map(this::training),
        settings.get(FlowOptions.RANDOM_SEED));
  }

  private List<SessionPlan.Field> fields() {
    Map<String, String> chosen = new TreeMap<>(entries);
    // popx/op/matmulx.cpp overwrites this entry of the map with the op's own type.
    settings
        .find(PlanningOptions.MATMUL.partials())
        .ifPresent(type -> chosen.put(PlanningOptions.MATMUL_PARTIALS_TYPE.key(), type));
    settings
        .find(PlanningOptions.PARTIALS_TYPE)
        .ifPresent(type -> chosen.putIfAbsent(PlanningOptions.MATMUL_PARTIALS_TYPE.key(), type));
    List<SessionPlan.Field> fields = new ArrayList<>();
    chosen.forEach(
        (key, value) -> {
          if (!ELSEWHERE.contains(head(key))
              && !isMap(head(key))
              && !Settings.optionFor(key).isFamily()) {
            fields.add(
                field(
                    key,
                    settings
                        .find(Settings.optionFor(key))
                        .map(Object.class::cast)
                        .filter(List.class::isInstance)
                        .orElse(value)));
          }
        });
    return fields;
  }

  private static SessionPlan.Field field(String path, Object value) {
    return value instanceof List<?> list
        ? new SessionPlan.Field(path, list.stream().map(String::valueOf).toList(), true)
        : new SessionPlan.Field(path, List.of(value.toString()), false);
  }

  private Map<String, List<SessionPlan.Field>> members() {
    Map<String, List<SessionPlan.Field>> members = new TreeMap<>();
    for (String map : TYPED_MAPS) {
      settings
          .all(Settings.optionFor(map + ".NAME"))
          .forEach(
              (name, value) ->
                  members.computeIfAbsent(map, _ -> new ArrayList<>()).add(field(name, value)));
    }
    return members;
  }

  private Map<String, Map<String, String>> maps() {
    Map<String, Map<String, String>> maps = new TreeMap<>();
    entries.keySet().stream()
        .map(PlanBuilder::head)
        .filter(PlanBuilder::isMap)
        .forEach(map -> maps.put(map, under(map)));
    for (Option<?> general :
        List.of(PlanningOptions.AVAILABLE_MEMORY_PROPORTION, PlanningOptions.PARTIALS_TYPE)) {
      for (String planner : PLANNERS) {
        // Matmuls get their partials type from partialsTypeMatMuls.
        if (entries.containsKey(general.key())
            && !(planner.equals("matmulOptions")
                && general.equals(PlanningOptions.PARTIALS_TYPE))) {
          maps.computeIfAbsent(planner, _ -> new TreeMap<>())
              .putIfAbsent(general.key(), text(general.key()));
        }
      }
    }
    maps.getOrDefault("matmulOptions", new TreeMap<>()).remove("partialsType");
    Map<String, String> engine = maps.computeIfAbsent("engineOptions", _ -> new TreeMap<>());
    if (engine.keySet().stream()
        .noneMatch(key -> key.startsWith("autoReport.") && !key.equals(SessionPlan.REPORT_KEY))) {
      engine.put("autoReport.all", "true");
    }
    // Off since SDK 3.1 (engineoptionscreator.cpp), and without it there is no report to read.
    engine.putIfAbsent("debug.retainDebugInformation", "true");
    engine.putIfAbsent(SessionPlan.REPORT_KEY, SessionPlan.REPORT_FOLDER);
    return maps;
  }

  private Map<String, List<String>> overrides() {
    StorageOptions.Location all = StorageOptions.OVERRIDES;
    List<Option<?>> parts =
        List.of(all.storage(), all.loadTileSet(), all.storageTileSet(), all.sharding());
    Map<String, List<String>> overrides = new TreeMap<>();
    parts.stream()
        .flatMap(part -> settings.all(part).keySet().stream())
        .forEach(
            tensor ->
                overrides.put(
                    tensor, parts.stream().map(part -> text(part.keyFor(tensor))).toList()));
    return overrides;
  }

  private SessionPlan.Patterns patterns() {
    String asked = entries.getOrDefault("patterns", "Default");
    String level =
        PATTERN_LEVELS.stream()
            .filter(asked::equalsIgnoreCase)
            .findFirst()
            .orElseThrow(
                () ->
                    new SettingsException(
                        "patterns must be one of "
                            + String.join(", ", PATTERN_LEVELS)
                            + ", but is '"
                            + asked
                            + "'"));
    Map<String, Boolean> changes = new TreeMap<>();
    under("patterns")
        .forEach(
            (name, value) -> {
              if (!value.matches("(?i)true|false")) {
                throw new SettingsException(
                    "patterns." + name + " must be true or false, but is '" + value + "'");
              }
              changes.put(name, Boolean.parseBoolean(value));
            });
    return new SessionPlan.Patterns(level, changes);
  }

  /** PopART's optimisers refuse the keys of other families, so only those that apply go in. */
  private SessionPlan.Training training(String loss) {
    Circumstances circumstances = Circumstances.of(settings);
    Map<String, Double> values = new TreeMap<>();
    for (String name : under("optimizer").keySet()) {
      Option<?> option = Settings.optionFor("optimizer." + name);
      boolean separate =
          option.equals(TrainingOptions.SCALED_STATE) || option.equals(TrainingOptions.CLIP_NORM);
      if (!separate && circumstances.unmet(option).isEmpty()) {
        switch (settings.find(option).orElse(null)) {
          case Number number -> values.put(name, number.doubleValue());
          case Boolean flag -> values.put(name, flag ? 1.0 : 0.0);
          case null, default -> {}
        }
      }
    }
    return new SessionPlan.Training(
        loss,
        text(TrainingOptions.OPTIMIZER_TYPE.key()),
        ValueKind.spell(TrainingOptions.mode(settings)),
        text(TrainingOptions.WEIGHT_DECAY_MODE.key()),
        values,
        TrainingOptions.stateTypes(settings),
        settings.get(TrainingOptions.SCALED_STATE),
        TrainingOptions.clipNorm(settings));
  }

  private String text(String key) {
    return entries.getOrDefault(key, Settings.optionFor(key).fallbackText());
  }

  /** The entries whose keys start with a name and a dot, by the rest of their keys. */
  private Map<String, String> under(String name) {
    Map<String, String> found = new TreeMap<>();
    entries.forEach(
        (key, value) -> {
          if (key.startsWith(name + ".")) {
            found.put(key.substring(name.length() + 1), value);
          }
        });
    return found;
  }

  private static String head(String key) {
    return key.split("\\.", 2)[0];
  }

  private static boolean isMap(String head) {
    return head.endsWith("Options");
  }
}
