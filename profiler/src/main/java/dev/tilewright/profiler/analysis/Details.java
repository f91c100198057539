package dev.tilewright.profiler.analysis;

import dev.tilewright.device.tile.PlanLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A titled list of sentences about something in a profile. It may hold names from the model, so it
 * is never markup.
 *
 * @param ops the ops that it is about, which a click on its subject selects
 */
public record Details(String title, List<Row> rows, List<Integer> ops) {

  public Details {
    rows = List.copyOf(rows);
    ops = List.copyOf(ops);
  }

  /** A sentence, which may be a link or the caption of a plan. */
  public record Row(String text, Optional<Destination> destination, Optional<PlanLayout> drawing) {
    public Row(String text, Optional<Destination> destination) {
      this(text, destination, Optional.empty());
    }
  }

  public static Builder titled(String title) {
    return new Builder(title);
  }

  /** The title and the first rows, for a tooltip. */
  public String brief() {
    return Stream.concat(Stream.of(title), rows.stream().limit(4).map(Row::text))
        .collect(Collectors.joining("\n"));
  }

  /** Collects rows in order. */
  public static final class Builder {
    private final String title;
    private final List<Row> rows = new ArrayList<>();
    private final List<Integer> ops = new ArrayList<>();

    private Builder(String title) {
      this.title = title;
    }

    public Builder say(String text) {
      rows.add(new Row(text, Optional.empty()));
      return this;
    }

    public Builder draw(String caption, Optional<PlanLayout> plan) {
      rows.add(new Row(caption, Optional.empty(), plan));
      return this;
    }

    public Builder link(String text, Destination destination) {
      rows.add(new Row(text, Optional.of(destination)));
      return this;
    }

    public Builder add(List<Row> more) {
      rows.addAll(more);
      return this;
    }

    public Builder about(List<Integer> subjects) {
      ops.addAll(subjects);
      return this;
    }

    public Details build() {
      return new Details(title, rows, ops);
    }
  }
}
