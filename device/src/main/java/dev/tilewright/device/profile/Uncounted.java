package dev.tilewright.device.profile;

import java.util.List;

/**
 * Something that a profile leaves out or had to guess, so that its figures are not those of the
 * whole model.
 *
 * @param names the operators, settings keys or loops concerned
 * @param remedy what to set or change; may be empty
 */
public record Uncounted(Cause cause, List<String> names, String remedy) {
  private static final int MOST_NAMED = 4;

  /** Why something is not counted. */
  public enum Cause {
    /** Operators of which neither the shapes nor the cost are known. */
    NO_RULE,
    /** Operators that run on the host and have weights or multiply-accumulates. */
    HOST_WORK,
    /** Sizes other than the batch that nobody gave, and that were taken as 1. */
    GUESSED_SIZE,
    /** Nothing at all is computed on the IPU. */
    EMPTY,
    /** Loops whose trips depend on data. Their memory is known, but not their time. */
    UNKNOWN_TRIPS
  }

  public Uncounted {
    names = List.copyOf(names);
  }

  /** Whether the memory of a tile could be larger than the profile says. */
  public boolean affectsMemory() {
    return cause != Cause.UNKNOWN_TRIPS;
  }

  /** A clause such as "no rule for Mystery". */
  public String summary() {
    String some =
        String.join(", ", names.subList(0, Math.min(MOST_NAMED, names.size())))
            + (names.size() > MOST_NAMED ? " and " + (names.size() - MOST_NAMED) + " more" : "");
    return switch (cause) {
      case NO_RULE -> "no rule for " + some;
      case HOST_WORK -> some + " left to the host";
      case GUESSED_SIZE -> some + " not set";
      case EMPTY -> "nothing runs on the IPU";
      case UNKNOWN_TRIPS -> "the trips of " + some + " depend on data";
    };
  }
}
