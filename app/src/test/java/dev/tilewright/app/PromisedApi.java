package dev.tilewright.app;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The types and members that the table of docs/java-api.md promises. */
record PromisedApi(Map<Class<?>, List<Member>> types) {
  private static final Pattern CODE = Pattern.compile("`([^`]+)`");
  private static final String ROOT = "dev.tilewright.";

  /** In a cell, a name without a package has that of the first. */
  static PromisedApi read(String page) throws ClassNotFoundException {
    Map<Class<?>, List<Member>> types = new LinkedHashMap<>();
    for (String row :
        page.lines().filter(line -> line.matches("\\| `[a-z]+\\..*\\|.*\\|.*\\|")).toList()) {
      String[] cells = row.split("\\|", -1);
      List<String> names = code(cells[1]);
      String home = names.getFirst().replaceFirst("[A-Z].*", "");
      for (String name : names) {
        Class<?> type =
            Class.forName(
                ROOT + home + name.replace(home, "").replace('.', '$'),
                false,
                PromisedApi.class.getClassLoader());
        List<Member> members =
            members(type)
                .filter(
                    member ->
                        cells[2].strip().equals("All") || code(cells[2]).contains(name(member)))
                .toList();
        if (!members.stream().map(PromisedApi::name).toList().containsAll(code(cells[2]))) {
          throw new IllegalArgumentException(type + " lacks one of" + cells[2]);
        }
        types.put(type, members);
      }
    }
    return new PromisedApi(types);
  }

  /** One line for each member, with everything that a caller's source or class file depends on. */
  List<String> signatures() {
    return types.values().stream()
        .flatMap(List::stream)
        .map(
            member ->
                member instanceof Field field
                    ? field.toGenericString()
                    : ((Executable) member).toGenericString())
        .map(
            line ->
                line.replaceAll("\\b(public|final|default) |java\\.(lang|util)\\.", "")
                    .replace(ROOT, ""))
        .sorted()
        .toList();
  }

  /** The product's types that those lines name. */
  Set<String> typesNamed() {
    return signatures().stream()
        .flatMap(
            line ->
                Pattern.compile("\\b(onnx|device|compiler)(\\.[a-z]+)*\\.[A-Z][\\w$]*")
                    .matcher(line)
                    .results())
        .map(found -> ROOT + found.group())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static Stream<Member> members(Class<?> type) {
    return Stream.<Member[]>of(
            type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
        .flatMap(Stream::of)
        .filter(member -> Modifier.isPublic(member.getModifiers()) && !member.isSynthetic());
  }

  private static String name(Member member) {
    return member instanceof Constructor<?> ? "new" : member.getName();
  }

  private static List<String> code(String cell) {
    return CODE.matcher(cell).results().map(found -> found.group(1)).toList();
  }
}
