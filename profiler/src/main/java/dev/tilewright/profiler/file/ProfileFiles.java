package dev.tilewright.profiler.file;

import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.io.Drafts;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.profiler.measured.MeasuredProfiles;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipException;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The one way in for a profile on disk. A {@code .twprofile} is JSON inside gzip, whose checksum
 * reveals damage; docs/profile-format.md describes it.
 */
public final class ProfileFiles {
  /** The extensions that a file dialog should offer. */
  public static final List<String> EXTENSIONS = List.of("twprofile", "pop", "json", "txt");

  /** Many times the text of the largest real profile, and a stop for a file that only inflates. */
  private static final long MAX_TEXT_BYTES = 256L << 20;

  private ProfileFiles() {}

  /** Whether {@link #read} is the way to open this file. */
  public static boolean recognises(Path file) {
    return isOurs(file) || MeasuredProfiles.recognises(file);
  }

  private static boolean isOurs(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".twprofile");
  }

  /**
   * Reads a profile. Its ops have no node ids, which last only as long as an open model.
   *
   * @throws ModelException with the reason, if the file is missing, damaged or too new
   */
  public static NamedProfile read(Path file) {
    if (!isOurs(file) && MeasuredProfiles.recognises(file)) {
      return new NamedProfile(String.valueOf(file.getFileName()), MeasuredProfiles.read(file));
    }
    try (InputStream in = new GZIPInputStream(Files.newInputStream(file), 1 << 16)) {
      JsonNode root = mapper().readTree(in);
      int version = ProfileReader.versionOf(root);
      if (version > Vocabulary.VERSION) {
        throw new ModelException(
            "%s is a profile of version %s, but this Tilewright reads up to version %s"
                .formatted(file, version, Vocabulary.VERSION),
            "Open it with a newer Tilewright.");
      }
      return ProfileReader.read(root);
    } catch (ZipException | EOFException e) {
      throw damaged(file, e);
    } catch (IOException e) {
      throw ModelException.cannot("read", file, e);
    } catch (JacksonException
        | IllegalArgumentException
        | ArithmeticException
        | SettingsException e) {
      throw damaged(file, e);
    }
  }

  /** As {@link #read}, with every summary of a text that has several. */
  public static List<NamedProfile> readAll(Path file) {
    if (isOurs(file) || !MeasuredProfiles.recognises(file)) {
      return List.of(read(file));
    }
    List<Profile> all = MeasuredProfiles.readAll(file, Bridge.system());
    return IntStream.range(0, all.size())
        .mapToObj(
            i ->
                new NamedProfile(
                    file.getFileName() + (all.size() > 1 ? " #" + (i + 1) : ""), all.get(i)))
        .toList();
  }

  /** Replaces the file in one step. */
  public static void write(NamedProfile profile, Path file) {
    Drafts.replace(file, out -> write(profile, out));
  }

  private static void write(NamedProfile profile, OutputStream out) throws IOException {
    var zipped = new GZIPOutputStream(out, 1 << 16);
    zipped.write(mapper().writeValueAsBytes(ProfileWriter.toJson(profile)));
    zipped.finish();
  }

  private static JsonMapper mapper() {
    var limits = StreamReadConstraints.builder().maxDocumentLength(MAX_TEXT_BYTES).build();
    return new JsonMapper(JsonFactory.builder().streamReadConstraints(limits).build());
  }

  private static ModelException damaged(Path file, Exception cause) {
    String reason =
        switch (cause.getCause() instanceof IOException inner ? inner : cause) {
          case EOFException _ -> "it is cut short";
          case ZipException zip -> "its compressed data cannot be read (" + zip.getMessage() + ")";
          case JacksonException json -> json.getOriginalMessage();
          default -> String.valueOf(cause.getMessage());
        };
    return new ModelException(
        file + " is damaged, or is not a Tilewright profile: " + reason,
        "Profile the model again.",
        cause);
  }
}
