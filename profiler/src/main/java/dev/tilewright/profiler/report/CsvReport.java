package dev.tilewright.profiler.report;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.Subject;
import java.io.Writer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import tools.jackson.databind.SequenceWriter;
import tools.jackson.dataformat.csv.CsvMapper;

/** A row for each op. A figure that the profile lacks is an empty cell. */
public final class CsvReport {
  /** A spreadsheet runs a cell that starts like this as a formula, quoted or not. */
  private static final Pattern FORMULA = Pattern.compile("[\\t\\r]|\\s*[=+\\-@]");

  private final Map<String, IntFunction<Optional<?>>> columns = new LinkedHashMap<>();
  private final Profile profile;

  private CsvReport(Subject subject) {
    profile = subject.profile();
    add("node", op -> asText(op.node()));
    add("type", op -> asText(op.type()));
    add("pass", op -> asText(op.pass().toString()));
    add("ipu", OpProfile::ipu);
    add("replica", OpProfile::replica);
    columns.put("phase", op -> profile.ops().get(op).phase().stream().boxed().findFirst());
    columns.put("stage", op -> profile.ops().get(op).stage().stream().boxed().findFirst());
    add("cycles", op -> op.cycles().total(), ProfilePart.CYCLES);
    add("compute", op -> op.cycles().compute(), ProfilePart.CYCLE_SPLIT);
    add("exchange", op -> op.cycles().exchange(), ProfilePart.CYCLE_SPLIT);
    add("sync", op -> op.cycles().sync(), ProfilePart.CYCLE_SPLIT);
    add("io", op -> op.cycles().io(), ProfilePart.CYCLE_SPLIT);
    add("macs", OpProfile::macs, ProfilePart.OP_MEMORY);
    columns.put(
        "shareOfPeak",
        op -> OpGroup.of(op, profile).shareOfPeak(profile).stream().boxed().findFirst());
    add("tileBalance", OpProfile::tileBalance, ProfilePart.CYCLES);
    add(
        "tempBytesPerTile",
        op -> op.plan().map(PlanReport::tempBytes).orElse(op.tempBytes()),
        ProfilePart.OP_MEMORY);
    add("codeBytesPerTile", OpProfile::codeBytes, ProfilePart.OP_MEMORY);
    addPlanned("availableMemoryProportion", PlanReport::proportion);
    addPlanned("memoryLimitBytes", PlanReport::limitBytes);
    addPlanned("memoryLimit", plan -> plan.limit().name().toLowerCase(Locale.ROOT));
    addPlanned("plan", plan -> asText(plan.summary()));
    add("source", _ -> profile.source().label());
    subject
        .comparing(ProfilePart.OPS, ProfilePart.CYCLES)
        .ifPresent(
            pinned ->
                columns.put(
                    "pinnedCycles",
                    op ->
                        pinned
                            .counterpart(op)
                            .map(old -> pinned.before().ops().get(old).cycles().total())));
  }

  static void write(Subject subject, Writer out) {
    CsvReport report = new CsvReport(subject);
    try (SequenceWriter rows = new CsvMapper().writer().writeValues(out)) {
      rows.write(report.columns.keySet());
      for (int op = 0; op < report.profile.ops().size(); op++) {
        rows.write(report.row(op));
      }
    }
  }

  private List<Object> row(int op) {
    return columns.values().stream()
        .map(column -> column.apply(op).<Object>map(value -> value).orElse(""))
        .toList();
  }

  private void add(String title, Function<OpProfile, Object> value, ProfilePart... needs) {
    boolean recorded = profile.has(needs);
    columns.put(
        title, op -> recorded ? Optional.of(value.apply(profile.ops().get(op))) : Optional.empty());
  }

  private void addPlanned(String title, Function<PlanReport, Object> value) {
    columns.put(title, op -> profile.ops().get(op).plan().map(value));
  }

  /** Text that a spreadsheet will not take for a formula. */
  public static String asText(String text) {
    return FORMULA.matcher(text).lookingAt() ? "'" + text : text;
  }
}
