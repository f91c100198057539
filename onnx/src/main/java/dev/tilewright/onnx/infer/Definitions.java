package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.Dim;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** The table in which a {@link DefinedDomain} defines its operators. */
public final class Definitions {
  private static final Map<String, Map<String, Definition>> BY_DOMAIN = new ConcurrentHashMap<>();

  private final Map<String, Entry> entries = new HashMap<>();

  private Definitions() {}

  /** The operators of a domain, by type. */
  public static Map<String, Definition> of(String domain) {
    return BY_DOMAIN.computeIfAbsent(Domains.normalize(domain), Definitions::collect);
  }

  private static Map<String, Definition> collect(String domain) {
    Definitions table = new Definitions();
    provider(domain).ifPresent(provider -> provider.define(table));
    return table.entries.entrySet().stream()
        .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, each -> each.getValue().build()));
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

  /**
   * Defines the operators of a space-separated list, whose decomposition also gives their shapes.
   */
  public Entry add(String types) {
    Entry entry = new Entry();
    for (String type : types.split(" ", -1)) {
      if (entries.put(type, entry) != null) {
        throw new IllegalStateException("Two definitions of " + type);
      }
    }
    return entry;
  }

  public Entry add(String types, ShapeRule shapes) {
    Entry entry = add(types);
    entry.shapes = Optional.of(shapes);
    return entry;
  }

  /** Defines operators whose outputs all have the same axes. */
  public Entry shaped(String types, Function<Call, List<Dim>> axes) {
    return add(types, call -> call.gives(axes.apply(call)));
  }

  /** Defines operators that work element by element and are shaped like their first input. */
  public Entry pointwise(String types) {
    return add(types, ShapeRule::likeInput).is(Trait.POINTWISE);
  }

  /** The parts of a {@link Definition}, as they are given. */
  public static final class Entry {
    private final Set<Trait> traits = EnumSet.noneOf(Trait.class);
    private Optional<ShapeRule> shapes = Optional.empty();
    private Optional<Function<Formula, List<Term>>> decomposition = Optional.empty();
    private Optional<Definition.Slope> slope = Optional.empty();

    private Entry() {}

    private Definition build() {
      return new Definition(shapes, Set.copyOf(traits), decomposition, slope);
    }

    public Entry is(Trait... more) {
      traits.addAll(List.of(more));
      return this;
    }

    /** The decomposition of an operator with one output. */
    public Entry as(Function<Formula, Term> formula) {
      return asSeveral(formula.andThen(List::of));
    }

    /** The decomposition of a function of one variable, given that and the attributes. */
    public Entry asFunction(BiFunction<Term, Attributed, Term> function) {
      return as(f -> function.apply(f.input(0), f));
    }

    public Entry asSeveral(Function<Formula, List<Term>> formula) {
      decomposition = Optional.of(formula);
      return this;
    }

    /** The derivative, given the input and the attributes. */
    public Entry slope(BiFunction<Term, Attributed, Term> at) {
      slope = Optional.of(new Definition.Slope(false, at));
      return this;
    }

    public Entry slopeFromOutput(UnaryOperator<Term> at) {
      slope = Optional.of(new Definition.Slope(true, (y, _) -> at.apply(y)));
      return this;
    }
  }
}
