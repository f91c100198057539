package dev.tilewright.editor.diagram;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.model.Node;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A node of the tree of name scopes. Equal scopes are the same object. */
final class NameScope {
  /** Deeper scopes are merged into their ancestor, which bounds every recursion over blocks. */
  private static final int DEEPEST = 16;

  final @Nullable NameScope parent;
  final String title;
  final String kind;
  final String path;
  final int depth;

  /** The scope of the graph or body that this one lies in; itself, if it is one. */
  final NameScope body;

  private final String name;
  private final Map<String, NameScope> children = new HashMap<>();
  private final Map<String, NameScope> parsed = new HashMap<>();
  private String lastPath = "";
  private NameScope lastFound = this;

  NameScope() {
    this(null, "", "", "", true);
  }

  private NameScope(
      @Nullable NameScope parent, String name, String title, String kind, boolean isBody) {
    this.parent = parent;
    this.name = name;
    this.title = title;
    this.kind = kind;
    path = parent == null ? "" : parent.path + "/" + name;
    depth = parent == null ? 0 : parent.depth + 1;
    body = isBody || parent == null ? this : parent.body;
  }

  /** The scope of a node of this graph, from the exporter's metadata or else from its name. */
  NameScope of(Node node) {
    String namespace = node.metadata().get("namespace");
    String full =
        namespace != null ? namespace : node.name().isEmpty() ? node.output(0) : node.name();
    int slash = full.lastIndexOf('/');
    if (slash <= 0) {
      return this;
    }
    // Neighbours in the file mostly share their scope.
    if (slash != lastPath.length() || !full.startsWith(lastPath)) {
      lastPath = full.substring(0, slash);
      lastFound = parsed.computeIfAbsent(lastPath, text -> parse(text, namespace != null));
    }
    return lastFound;
  }

  /** The scope of a numbered series of inputs or outputs. */
  NameScope series(String pattern, String kindOfSeries) {
    String key = "~" + kindOfSeries + " " + pattern;
    return children.computeIfAbsent(
        key, _ -> new NameScope(this, key, pattern, kindOfSeries, false));
  }

  /** The scope of one of a node's bodies. */
  NameScope bodyOf(Node node, String attribute) {
    String key = node.firstOutput().orElse(node.label()) + ":" + attribute;
    return children.computeIfAbsent(
        key, _ -> new NameScope(this, key, attribute.replace('_', ' '), node.opType(), true));
  }

  /** PyTorch writes each level of a namespace as {@code dotted.path: module.Class}. */
  private NameScope parse(String text, boolean namespace) {
    NameScope scope = this;
    for (String level : text.split("/", -1)) {
      int colon = namespace ? level.indexOf(": ") : -1;
      String levelName = colon < 0 ? level : level.substring(0, colon);
      String levelKind =
          colon < 0 ? "" : level.substring(Math.max(level.lastIndexOf('.'), colon + 1) + 1);
      if (!levelName.isEmpty() && !levelName.startsWith("_empty_nn") && scope.depth < DEEPEST) {
        scope = scope.child(levelName, levelKind, namespace);
      }
    }
    return scope;
  }

  private NameScope child(String childName, String childKind, boolean dotted) {
    String shown =
        dotted && childName.startsWith(name + ".")
            ? childName.substring(name.length() + 1)
            : childName;
    boolean bareNumber = shown.chars().allMatch(Character::isDigit) && !title.isEmpty();
    return children.computeIfAbsent(
        childName,
        _ ->
            new NameScope(
                this, childName, bareNumber ? title + "." + shown : shown, childKind, false));
  }

  boolean isBody() {
    return body == this;
  }

  NameScope ancestorAt(int level) {
    NameScope scope = this;
    while (scope.depth > level) {
      scope = requireNonNull(scope.parent);
    }
    return scope;
  }

  NameScope commonWith(NameScope other) {
    NameScope a = ancestorAt(other.depth);
    NameScope b = other.ancestorAt(depth);
    while (a != b) {
      a = requireNonNull(a.parent);
      b = requireNonNull(b.parent);
    }
    return a;
  }
}
