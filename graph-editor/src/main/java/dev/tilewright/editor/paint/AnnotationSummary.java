package dev.tilewright.editor.paint;

import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Node;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.function.Function;

/** The annotations of some nodes in a few words, such as {@code IPU 0–1 · stage 2}. */
final class AnnotationSummary {
  private AnnotationSummary() {}

  static String of(List<Node> nodes) {
    List<Annotations> all = nodes.stream().map(Node::annotations).toList();
    var parts = new StringJoiner(" · ");
    Optional<String> stages = range(all, Annotations::pipelineStage);
    // Stages mostly follow the IPUs, and a long pill runs into that of the next card.
    boolean asIpus = all.stream().allMatch(one -> one.ipu().equals(one.pipelineStage()));
    range(all, Annotations::ipu)
        .ifPresent(text -> parts.add((asIpus ? "IPU/stage " : "IPU ") + text));
    range(all, Annotations::tensorParallel)
        .ifPresent(text -> parts.add(text.equals("1") ? "whole" : "split " + text));
    range(all, Annotations::executionPhase).ifPresent(text -> parts.add("phase " + text));
    stages.filter(_ -> !asIpus).ifPresent(text -> parts.add("stage " + text));
    all.stream()
        .flatMapToDouble(one -> one.availableMemoryProportion().stream())
        .min()
        .ifPresent(least -> parts.add(String.format(Locale.ROOT, "mem %.2f", least)));
    all.stream()
        .flatMap(one -> one.partialsType().stream())
        .findFirst()
        .ifPresent(type -> parts.add(type.label()));
    if (all.stream().anyMatch(one -> one.recompute().orElse(false))) {
      parts.add("recompute");
    }
    if (all.stream().anyMatch(Annotations::keepsFloat)) {
      parts.add("keeps float32");
    }
    return parts.toString();
  }

  private static Optional<String> range(
      List<Annotations> all, Function<Annotations, OptionalInt> annotation) {
    IntSummaryStatistics range =
        all.stream().flatMapToInt(one -> annotation.apply(one).stream()).summaryStatistics();
    return range.getCount() == 0
        ? Optional.empty()
        : Optional.of(
            range.getMin() + (range.getMax() > range.getMin() ? "–" + range.getMax() : ""));
  }
}
