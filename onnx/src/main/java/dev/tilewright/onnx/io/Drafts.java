package dev.tilewright.onnx.io;

import dev.tilewright.onnx.model.ModelException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.UUID;

/**
 * Temporary files that are written in full and flushed to disk, then renamed into place. Closing
 * deletes those that were not.
 */
public final class Drafts implements AutoCloseable {
  /** Writes a file's contents. */
  @FunctionalInterface
  public interface Contents {
    void writeTo(OutputStream out) throws IOException;
  }

  static final String EXTENSION = ".saving";

  private final Set<Path> unplaced = new LinkedHashSet<>();

  Drafts() {}

  /** Replaces a file in one step: a failure or a crash leaves the old one as it was. */
  public static void replace(Path file, Contents contents) {
    try (Drafts drafts = new Drafts()) {
      Path target = destination(file);
      drafts.place(drafts.write(target, contents), target);
    } catch (IOException e) {
      throw ModelException.cannot("write", file, e);
    }
  }

  /** The file that saving to a path replaces: a link is followed, not overwritten. */
  static Path destination(Path file) throws IOException {
    Path absolute = file.toAbsolutePath();
    if (!Files.exists(absolute)) {
      Path parent = absolute.getParent();
      if (parent == null || !Files.isDirectory(parent)) {
        throw new IOException("its parent directory does not exist");
      }
      return parent.toRealPath().resolve(absolute.getFileName());
    }
    if (!Files.isRegularFile(absolute)) {
      throw new IOException("it is not a regular file");
    }
    if (!Files.isWritable(absolute)) {
      throw new IOException("it is read-only");
    }
    return absolute.toRealPath();
  }

  /**
   * As {@link #destination}, but a link is itself replaced. What a model's link leads to may be the
   * blob of a download cache, which every revision shares.
   */
  static Path destinationOfName(Path file) throws IOException {
    Path absolute = file.toAbsolutePath();
    return Files.isSymbolicLink(absolute)
            && (Files.isRegularFile(absolute) || !Files.exists(absolute))
        ? absolute.resolveSibling("").toRealPath().resolve(absolute.getFileName())
        : destination(file);
  }

  /** Writes a draft beside its target, with the permissions that the target has. */
  Path write(Path target, Contents contents) throws IOException {
    Path draft = nameBeside(target);
    try (FileChannel channel =
        FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      if (Files.isRegularFile(target, LinkOption.NOFOLLOW_LINKS)
          && Files.getFileAttributeView(target, PosixFileAttributeView.class) != null) {
        Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(target));
      }
      OutputStream out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
      contents.writeTo(out);
      out.flush();
      channel.force(true);
    }
    return draft;
  }

  /** A copy of a draft. A hard link would be cheaper, but ONNX refuses data that has two names. */
  Path twin(Path draft) throws IOException {
    return write(draft, out -> Files.copy(draft, out));
  }

  private Path nameBeside(Path target) {
    Path draft = target.resolveSibling("tilewright-" + UUID.randomUUID() + EXTENSION);
    unplaced.add(draft);
    return draft;
  }

  void place(Path draft, Path target) throws IOException {
    Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    unplaced.remove(draft);
  }

  /** Spares a draft from deletion, because a file in place now refers to it. */
  void keep(Path draft) {
    unplaced.remove(draft);
  }

  @Override
  public void close() throws IOException {
    for (Path draft : unplaced) {
      Files.deleteIfExists(draft);
    }
  }
}
