package dev.tilewright.editor.text;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Ranks things by how well their names match what was typed. */
public final class NameRanking {
  private static final int NO_MATCH = 4;

  private NameRanking() {}

  /**
   * The items whose name or detail holds every typed word, whatever its case: the exact name first,
   * then names that start with the text, then names that hold it.
   */
  public static <T> List<T> best(
      List<T> items, String typed, Function<T, String> name, Function<T, String> detail) {
    String query = typed.strip().toLowerCase(Locale.ROOT);
    List<String> words = List.of(query.split("\\s+"));
    var ranks = new TreeMap<Integer, List<T>>();
    for (T item : items) {
      int rank = rank(query, words, name.apply(item), detail.apply(item));
      if (rank != NO_MATCH) {
        ranks.computeIfAbsent(rank, _ -> new ArrayList<>()).add(item);
      }
    }
    return ranks.values().stream().flatMap(List::stream).toList();
  }

  /**
   * A test for names that hold a pattern, in which {@code *} is any text and {@code ?} a letter.
   */
  public static Predicate<String> wildcard(String pattern) {
    List<Pattern> parts =
        Stream.of(pattern.strip().split("\\*", -1))
            .map(part -> Pattern.quote(part).replace("?", "\\E.\\Q"))
            .map(part -> Pattern.compile(part, Pattern.CASE_INSENSITIVE))
            .toList();
    return name -> {
      int from = 0;
      for (Pattern part : parts) {
        Matcher matcher = part.matcher(name);
        if (!matcher.find(from)) {
          return false;
        }
        from = matcher.end();
      }
      return true;
    };
  }

  private static int rank(String query, List<String> words, String name, String detail) {
    String lower = name.toLowerCase(Locale.ROOT);
    if (lower.startsWith(query)) {
      return lower.length() == query.length() ? 0 : 1;
    }
    if (words.stream().allMatch(lower::contains)) {
      return 2;
    }
    String all = lower + " " + detail.toLowerCase(Locale.ROOT);
    return words.stream().allMatch(all::contains) ? 3 : NO_MATCH;
  }
}
