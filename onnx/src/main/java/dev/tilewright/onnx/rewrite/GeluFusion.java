package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Recognises GELU, exact or by tanh. Exporters order its products in many ways, so each part is
 * read as a polynomial in the input and compared by its coefficients.
 */
final class GeluFusion {
  private static final int OPSET = 20;
  private static final int DEEPEST = 6;
  private static final int TERMS = 4;

  /** Wide enough for constants that were rounded to float16. */
  private static final double TOLERANCE = 6e-4;

  private static final double[] UNDER_ERF = {0, Math.sqrt(0.5), 0, 0};
  private static final double[] UNDER_TANH = {
    0, Math.sqrt(2 / Math.PI), 0, 0.044715 * Math.sqrt(2 / Math.PI)
  };

  private final Operands in;

  GeluFusion(Operands in) {
    this.in = in;
  }

  /** The root must be x × (1 + f(x)) / 2, where each factor may be a product of its own. */
  Optional<Fusion> endingAt(Node root) {
    if (!root.is("Mul") && !root.is("Div")) {
      return Optional.empty();
    }
    for (int depth = 1; depth <= 2; depth++) {
      List<String> factors = new ArrayList<>();
      double constant = factorise(root.output(0), depth, factors);
      if (factors.size() == 2 && isNear(constant, 0.5)) {
        Optional<Fusion> found =
            gated(root, factors.get(0), factors.get(1))
                .or(() -> gated(root, factors.get(1), factors.get(0)));
        if (found.isPresent()) {
          return found;
        }
      }
    }
    return Optional.empty();
  }

  private double factorise(String tensor, int depth, List<String> factors) {
    Optional<Double> number = in.scalar(tensor);
    Optional<Node> product = in.from(tensor, "Mul");
    Optional<Node> quotient =
        in.from(tensor, "Div").filter(node -> in.scalar(node.input(1)).isPresent());
    if (number.isPresent()) {
      return number.get();
    }
    if (depth > 0 && product.isPresent() && (depth == 2 || in.isPrivate(tensor))) {
      return factorise(product.get().input(0), depth - 1, factors)
          * factorise(product.get().input(1), depth - 1, factors);
    }
    if (depth > 0 && quotient.isPresent()) {
      return factorise(quotient.get().input(0), depth - 1, factors)
          / in.scalar(quotient.get().input(1)).orElseThrow();
    }
    factors.add(tensor);
    return 1;
  }

  private Optional<Fusion> gated(Node root, String x, String gate) {
    if (!in.type(x).equals(in.type(root.output(0)))) {
      return Optional.empty();
    }
    return in.from(gate, "Add")
        .flatMap(
            sum ->
                Operands.eitherWay(
                    sum,
                    (curve, one) ->
                        !in.scalar(one).equals(Optional.of(1.0))
                            ? Optional.empty()
                            : applies("Erf", UNDER_ERF, curve, x)
                                ? Optional.of("none")
                                : applies("Tanh", UNDER_TANH, curve, x)
                                    ? Optional.of("tanh")
                                    : Optional.<String>empty()))
        .map(
            approximation ->
                new Fusion(
                    "Gelu",
                    OPSET,
                    _ ->
                        Fusion.node(
                            "Gelu",
                            Attributes.EMPTY.with("approximate", approximation),
                            List.of(x))));
  }

  private boolean applies(String function, double[] wanted, String tensor, String x) {
    return in.from(tensor, function)
        .flatMap(node -> polynomial(node.input(0), x, DEEPEST))
        .filter(found -> IntStream.range(0, TERMS).allMatch(i -> isNear(found[i], wanted[i])))
        .isPresent();
  }

  private static boolean isNear(double value, double wanted) {
    return Math.abs(value - wanted) <= TOLERANCE * wanted;
  }

  private Optional<double[]> polynomial(String tensor, String x, int depth) {
    if (in.same(tensor, x)) {
      return Optional.of(new double[] {0, 1, 0, 0});
    }
    Optional<double[]> number = in.scalar(tensor).map(value -> new double[] {value, 0, 0, 0});
    Node node =
        in.graph()
            .producer(in.source(tensor))
            .filter(each -> each.domain().isEmpty() && each.inputs().size() == 2)
            .orElse(null);
    if (number.isPresent() || node == null || depth == 0) {
      return number;
    }
    return polynomial(node.input(0), x, depth - 1)
        .flatMap(
            left ->
                polynomial(node.input(1), x, depth - 1)
                    .flatMap(
                        right ->
                            switch (node.opType()) {
                              case "Add" ->
                                  Optional.of(
                                      IntStream.range(0, TERMS)
                                          .mapToDouble(i -> left[i] + right[i])
                                          .toArray());
                              case "Mul" -> product(left, right);
                              case "Div" ->
                                  in.scalar(node.input(1))
                                      .map(
                                          divisor ->
                                              Arrays.stream(left)
                                                  .map(term -> term / divisor)
                                                  .toArray());
                              case "Pow" ->
                                  in.scalar(node.input(1))
                                      .flatMap(
                                          power ->
                                              power == 2
                                                  ? product(left, left)
                                                  : power == 3
                                                      ? product(left, left)
                                                          .flatMap(square -> product(square, left))
                                                      : Optional.empty());
                              default -> Optional.empty();
                            }));
  }

  private static Optional<double[]> product(double[] left, double[] right) {
    double[] terms = new double[2 * TERMS];
    for (int i = 0; i < TERMS; i++) {
      for (int j = 0; j < TERMS; j++) {
        terms[i + j] += left[i] * right[j];
      }
    }
    return Arrays.stream(terms).skip(TERMS).allMatch(term -> term == 0)
        ? Optional.of(Arrays.copyOf(terms, TERMS))
        : Optional.empty();
  }
}
