package dev.tilewright.profiler.file;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.PlanReport;

/**
 * The words that stand for constants in a file. They are spelt out here, so that renaming a
 * constant cannot change the format, and adding one does not compile until it has a word.
 */
final class Vocabulary {
  static final String FORMAT = "tilewright-profile";
  static final int VERSION = 2;

  private Vocabulary() {}

  static String of(Profile.Source source) {
    return switch (source) {
      case ESTIMATED -> "estimated";
      case MEASURED -> "measured";
    };
  }

  static String of(Pass pass) {
    return switch (pass) {
      case FORWARD -> "forward";
      case BACKWARD -> "backward";
      case RECOMPUTE -> "recompute";
      case UPDATE -> "update";
      case IO -> "io";
    };
  }

  static String of(Uncounted.Cause cause) {
    return switch (cause) {
      case NO_RULE -> "noRule";
      case HOST_WORK -> "hostWork";
      case GUESSED_SIZE -> "guessedSize";
      case EMPTY -> "empty";
      case UNKNOWN_TRIPS -> "unknownTrips";
    };
  }

  static String of(MemoryCategory category) {
    return switch (category) {
      case STACK -> "stack";
      case CONTROL_CODE -> "controlCode";
      case VERTEX_CODE -> "vertexCode";
      case EXCHANGE_CODE -> "exchangeCode";
      case VERTEX_STATE -> "vertexState";
      case WEIGHTS -> "weights";
      case OPTIMIZER_STATE -> "optimizerState";
      case CARRIED_STATE -> "carriedState";
      case ACTIVATIONS -> "activations";
      case MESSAGES -> "messages";
      case TEMPORARIES -> "temporaries";
    };
  }

  static String of(StepProfile.Kind kind) {
    return switch (kind) {
      case COMPUTE -> "compute";
      case TILE_COPY -> "tileCopy";
      case IPU_COPY -> "ipuCopy";
      case TRANSFER -> "transfer";
      case COLLECTIVE -> "collective";
      case HOST -> "host";
    };
  }

  static String of(Span.Lane lane) {
    return switch (lane) {
      case COMPUTE_TILES -> "compute";
      case IO_TILES -> "io";
      case LINKS -> "links";
    };
  }

  static String of(PlanReport.Limit limit) {
    return switch (limit) {
      case SLACK -> "slack";
      case BINDING -> "binding";
      case RELAXED -> "relaxed";
      case DROPPED -> "dropped";
    };
  }

  static String of(ProfilePart part) {
    return switch (part) {
      case TARGET -> "target";
      case CYCLES -> "cycles";
      case CYCLE_SPLIT -> "cycleSplit";
      case THROUGHPUT -> "throughput";
      case OPS -> "ops";
      case OP_MEMORY -> "opMemory";
      case TIMELINE -> "timeline";
      case MEMORY -> "memory";
      case TILE_MEMORY -> "tileMemory";
      case CATEGORIES -> "categories";
      case GAPS -> "gaps";
      case LIVENESS -> "liveness";
      case VARIABLES -> "variables";
    };
  }
}
