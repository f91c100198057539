package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.schema.RuleTable;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Chooses how a node goes to PopART: by its own rule, else as it is, else by its decomposition. */
public final class Rules extends RuleTable<Function<Rewrite, List<Term>>> {
  private static final Rules ALL = new Rules();

  static {
    ElementwiseExports.register(ALL);
    LayoutExports.register(ALL);
    IndexExports.register(ALL);
    ReductionExports.register(ALL);
    NormExports.register(ALL);
    WindowExports.register(ALL);
    RecurrentExports.register(ALL);
    GraphcoreExports.register(ALL);
    ALL.one("MaxPool AveragePool", PoolExport::apply);
  }

  private Rules() {}

  /** The operators that have a rule. */
  public static Set<Key> keys() {
    return ALL.operators();
  }

  /** Whether PopART implements an operator, if perhaps not every use of it. */
  public static boolean isNative(String domain, String type) {
    return domain.equals(Domains.GRAPHCORE)
        || (domain.isEmpty() && Vocabulary.implementsOperator(type));
  }

  /** The results of an operator. Those that the node does not name may be left off the end. */
  static List<Term> apply(Rewrite r) {
    return ALL.find(r.domain(), r.type())
        .orElse(isNative(r.domain(), r.type()) ? Rewrite::keep : Rewrite::decompose)
        .apply(r);
  }

  void one(String types, Function<Rewrite, Term> rule) {
    onnx(types, rule.andThen(List::of));
  }
}
