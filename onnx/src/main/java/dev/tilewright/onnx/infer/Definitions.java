package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.schema.Schemas;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The table in which a {@link DefinedDomain} defines its operators. */
public final class Definitions {
  private static final Map<String, Map<String, Definition>> BY_DOMAIN = new ConcurrentHashMap<>();

  private final List<Entry> entries = new ArrayList<>();

  private Definitions() {}

  /** The operators of a domain, by type. */
  public static Map<String, Definition> of(String domain) {
    return BY_DOMAIN.computeIfAbsent(
        Domains.normalize(domain),
        name -> {
          Definitions table = new Definitions();
          provider(name).ifPresent(provider -> provider.define(table));
          return table.finish();
        });
  }

  /** See {@link DefinedDomain#hasKernels}. */
  public static boolean hasKernels(String domain) {
    return provider(domain).filter(DefinedDomain::hasKernels).isPresent();
  }

  private static Optional<DefinedDomain> provider(String name) {
    return Schemas.domains().stream()
        .filter(domain -> domain.name().equals(name) && domain instanceof DefinedDomain)
        .map(DefinedDomain.class::cast)
        .findFirst();
  }

  /** Defines the operators of a space-separated list. */
  public Entry add(String types, ShapeRule shapes) {
    Entry entry = add(types);
    entry.shapes = Optional.of(shapes);
    return entry;
  }

  /** Defines operators whose decomposition also gives their shapes. */
  public Entry add(String types) {
    entries.add(new Entry(types));
    return entries.getLast();
  }

  /** Defines operators that work element by element and are shaped like their first input. */
  public Entry pointwise(String types) {
    return add(types, ShapeRule::likeInput).is(Trait.POINTWISE);
  }

  private Map<String, Definition> finish() {
    return entries.stream()
        .flatMap(
            entry ->
                Stream.of(entry.types.split(" "))
                    .map(
                        type ->
                            Map.entry(
                                type,
                                new Definition(
                                    entry.shapes,
                                    Set.copyOf(entry.traits),
                                    entry.decomposition,
                                    entry.slope))))
        .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** The parts of a {@link Definition}, as they are given. */
  public static final class Entry {
    private final String types;
    private final Set<Trait> traits = EnumSet.noneOf(Trait.class);
    private Optional<ShapeRule> shapes = Optional.empty();
    private Optional<Function<Formula, List<Term>>> decomposition = Optional.empty();
    private Optional<Definition.Slope> slope = Optional.empty();

    private Entry(String types) {
      this.types = types;
    }

    public Entry is(Trait... more) {
      traits.addAll(List.of(more));
      return this;
    }

    /** The decomposition of an operator with one output. */
    public Entry as(Function<Formula, Term> formula) {
      return asSeveral(formula.andThen(List::of));
    }

    public Entry asSeveral(Function<Formula, List<Term>> formula) {
      decomposition = Optional.of(formula);
      return this;
    }

    /** The derivative, given the input and the attributes. */
    public Entry slope(BiFunction<Term, Attributes, Term> at) {
      slope = Optional.of(new Definition.Slope(false, at));
      return this;
    }

    public Entry slopeFromOutput(UnaryOperator<Term> at) {
      slope = Optional.of(new Definition.Slope(true, (y, _) -> at.apply(y)));
      return this;
    }
  }
}
