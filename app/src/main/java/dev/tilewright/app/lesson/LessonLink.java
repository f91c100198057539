package dev.tilewright.app.lesson;

import dev.tilewright.onnx.model.Model;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.commonmark.node.AbstractVisitor;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.parser.Parser;

/** What a link or a picture in a lesson's text leads to. */
public record LessonLink(Kind kind, String target) {
  /** How an address is told: by its scheme, or else it is a file beside the lesson. */
  public enum Kind {
    /** {@code node:TENSOR}, the node that writes that tensor. */
    NODE,
    /** {@code manual:PAGE}. */
    MANUAL,
    /** Any other scheme. It is never fetched. */
    WEB,
    FILE
  }

  public static LessonLink of(String address) {
    String rest = address.substring(address.indexOf(':') + 1);
    return address.startsWith("node:")
        ? new LessonLink(Kind.NODE, rest)
        : address.startsWith("manual:")
            ? new LessonLink(Kind.MANUAL, rest)
            : address.matches("(?s)(\\w{2,}:|//|\\\\\\\\).*")
                ? new LessonLink(Kind.WEB, address)
                : new LessonLink(Kind.FILE, address.replace("%20", " "));
  }

  /** What is wrong with the links and pictures of a lesson whose model is this. */
  static List<String> faultsOf(Lesson lesson, Model model) {
    List<String> faults = new ArrayList<>();
    Parser.builder()
        .build()
        .parse(String.join("\n", lesson.text()))
        .accept(
            new AbstractVisitor() {
              @Override
              public void visit(Image picture) {
                LessonLink link = of(picture.getDestination());
                if (link.kind != Kind.FILE || !Files.isRegularFile(lesson.resolve(link.target))) {
                  faults.add(
                      "The picture "
                          + picture.getDestination()
                          + " is not a file beside the lesson.");
                }
              }

              @Override
              public void visit(Link link) {
                if (!of(link.getDestination()).exists(lesson, model)) {
                  faults.add("The link to " + link.getDestination() + " leads nowhere.");
                }
                visitChildren(link);
              }
            });
    return faults;
  }

  private boolean exists(Lesson lesson, Model model) {
    return switch (kind) {
      case NODE -> model.graph().producer(target).isPresent();
      case MANUAL -> LessonLink.class.getResource("/dev/tilewright/docs/" + target + ".md") != null;
      case WEB -> true;
      case FILE -> Files.isRegularFile(lesson.resolve(target));
    };
  }
}
