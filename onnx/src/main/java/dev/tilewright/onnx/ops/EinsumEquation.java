package dev.tilewright.onnx.ops;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * An Einsum equation with one letter per axis: the ellipsis is replaced by unused letters and an
 * implicit output is written out.
 */
public record EinsumEquation(List<String> inputs, String output) {
  private static final String ELLIPSIS = "...";
  private static final String LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

  public EinsumEquation {
    inputs = List.copyOf(inputs);
  }

  /** Parses an equation for operands of the given ranks. */
  public static EinsumEquation parse(String equation, int... ranks) {
    String[] sides = equation.replace(" ", "").split("->", -1);
    String[] terms = sides[0].split(",", -1);
    if (sides.length > 2 || terms.length != ranks.length) {
      throw invalid(equation, "does not describe " + ranks.length + " inputs");
    }
    int[] hidden = new int[terms.length];
    Arrays.setAll(hidden, i -> ranks[i] - lettersOf(equation, terms[i]).length());
    int widest = Math.max(0, Arrays.stream(hidden).max().orElse(0));
    String unused =
        text(LETTERS.chars().filter(letter -> equation.indexOf(letter) < 0).limit(widest));
    List<String> inputs = new ArrayList<>();
    for (int i = 0; i < terms.length; i++) {
      if (hidden[i] < 0
          || hidden[i] > unused.length()
          || (hidden[i] > 0 && !terms[i].contains(ELLIPSIS))) {
        throw invalid(equation, "does not fit input " + i + ", which has rank " + ranks[i]);
      }
      inputs.add(terms[i].replace(ELLIPSIS, unused.substring(unused.length() - hidden[i])));
    }
    String all = String.join("", inputs);
    String output =
        sides.length == 2
            ? sides[1].replace(ELLIPSIS, unused)
            : unused
                + text(
                    all.chars()
                        .filter(
                            letter ->
                                unused.indexOf(letter) < 0
                                    && all.indexOf(letter) == all.lastIndexOf(letter))
                        .sorted());
    if (output.chars().anyMatch(letter -> all.indexOf(letter) < 0)
        || output.chars().distinct().count() != output.length()) {
      throw invalid(equation, "has an output letter that is repeated or in no input");
    }
    return new EinsumEquation(inputs, output);
  }

  private static String lettersOf(String equation, String term) {
    if (!term.matches("[A-Za-z]*(\\.\\.\\.)?[A-Za-z]*")) {
      throw invalid(equation, "has the malformed term '" + term + "'");
    }
    return term.replace(ELLIPSIS, "");
  }

  public static String text(IntStream letters) {
    return letters.mapToObj(Character::toString).collect(Collectors.joining());
  }

  private static IllegalArgumentException invalid(String equation, String reason) {
    return new IllegalArgumentException("the equation '" + equation + "' " + reason);
  }

  @Override
  public String toString() {
    return String.join(",", inputs) + "->" + output;
  }
}
