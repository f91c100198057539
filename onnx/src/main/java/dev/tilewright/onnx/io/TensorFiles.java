package dev.tilewright.onnx.io;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.FileBytes;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Tensors in files, by extension: NumPy's {@code .npy} and {@code .npz}, and {@code .pb} with one
 * ONNX tensor. A failure is a {@link ModelException} that names the file and the cause.
 */
public final class TensorFiles {
  /** The most arrays in one {@code .npz} file. */
  public static final int MAX_ENTRIES = 100_000;

  /** Deflate cannot expand data more than this, whatever an entry claims. */
  private static final long MAX_EXPANSION = 1032;

  private static final String NPY = ".npy";
  private static final String NPZ = ".npz";
  private static final String PB = ".pb";

  private TensorFiles() {}

  /** Whether a file's extension is that of a tensor file. */
  public static boolean isTensorFile(Path file) {
    return List.of(NPY, NPZ, PB).contains(extensionOf(file));
  }

  /** The tensors in a file, in order. One without a name of its own is named after the file. */
  public static Map<String, NdArray> read(Path file) {
    return read(file, _ -> true);
  }

  /** As {@link #read(Path)}, without reading those arrays of an archive that are not wanted. */
  public static Map<String, NdArray> read(Path file, Predicate<String> wanted) {
    try {
      return switch (extensionOf(file)) {
        case NPZ -> readArchive(file, wanted);
        case NPY -> Map.of(stemOf(file), readNpy(file));
        case PB -> readMessage(file);
        default -> throw unknownKind();
      };
    } catch (IOException e) {
      throw ModelException.cannot("read", file, e);
    }
  }

  /** The tensor of a file that holds exactly one. */
  public static NdArray readOne(Path file) {
    Map<String, NdArray> tensors = read(file);
    if (tensors.size() != 1) {
      throw new ModelException(
          file + " holds " + tensors.size() + " tensors, where one is needed", "");
    }
    return tensors.values().iterator().next();
  }

  /** Replaces a file in one step. Only {@code .npz} can hold other than exactly one tensor. */
  public static void write(Path file, Map<String, NdArray> tensors) {
    String extension = extensionOf(file);
    Drafts.replace(
        file,
        out -> {
          if (extension.equals(NPZ)) {
            writeArchive(tensors, out);
          } else if (!isTensorFile(file)) {
            throw unknownKind();
          } else if (tensors.size() != 1) {
            throw new IOException(
                "a " + extension + " file holds one tensor, not " + tensors.size() + "; use .npz");
          } else {
            Map.Entry<String, NdArray> only = tensors.entrySet().iterator().next();
            if (extension.equals(NPY)) {
              Npy.write(only.getValue(), out);
            } else {
              ModelEncoder.tensor(Initializer.of(only.getKey(), only.getValue())).writeTo(out);
            }
          }
        });
  }

  private static IOException unknownKind() {
    return new IOException("a tensor file's name must end in .npy, .npz or .pb");
  }

  private static String extensionOf(Path file) {
    return String.valueOf(file.getFileName())
        .substring(stemOf(file).length())
        .toLowerCase(Locale.ROOT);
  }

  private static String stemOf(Path file) {
    return String.valueOf(file.getFileName()).replaceFirst("\\.[^.]*$", "");
  }

  private static NdArray readNpy(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Npy.read(in, Files.size(file));
    }
  }

  private static Map<String, NdArray> readMessage(Path file) throws IOException {
    FileBytes contents = FileBytes.open(file);
    try {
      Initializer tensor =
          new ModelParser(contents.bytes(), contents, DataFolder.beside(file, List.of()))
              .tensor(WireField.whole(contents.bytes()));
      if (tensor.info().type() == ElementType.UNDEFINED) {
        throw new WireField.Malformed("it gives no element type");
      }
      return Map.of(tensor.name().isEmpty() ? stemOf(file) : tensor.name(), tensor.load().copy());
    } catch (WireField.Malformed | InvalidProtocolBufferException e) {
      throw WrongFile.explain(file.toString(), "an ONNX tensor", contents.bytes(), e);
    }
  }

  private static Map<String, NdArray> readArchive(Path file, Predicate<String> wanted)
      throws IOException {
    long fileSize = Files.size(file);
    try (ZipFile zip = new ZipFile(file.toFile())) {
      if (zip.size() > MAX_ENTRIES) {
        throw new IOException("it has " + zip.size() + " entries, and the limit is " + MAX_ENTRIES);
      }
      Map<String, NdArray> tensors = new LinkedHashMap<>();
      for (ZipEntry entry : zip.stream().filter(each -> !each.isDirectory()).toList()) {
        String name = entry.getName().replaceFirst("\\.npy$", "");
        if (!wanted.test(name)) {
          continue;
        }
        try (CheckedInputStream in =
            new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
          tensors.put(name, Npy.read(in, Math.min(entry.getSize(), fileSize * MAX_EXPANSION)));
          // ZipFile itself never looks at the checksum.
          if (in.getChecksum().getValue() != entry.getCrc()) {
            throw new IOException("it is damaged: its checksum is wrong");
          }
        } catch (IOException e) {
          throw new IOException(
              "array '"
                  + name
                  + "': "
                  + Objects.requireNonNullElse(e.getMessage(), "it is truncated"),
              e);
        }
      }
      return tensors;
    } catch (ZipException | EOFException | IllegalArgumentException e) {
      throw new IOException("it is truncated or not a .npz archive", e);
    }
  }

  private static void writeArchive(Map<String, NdArray> tensors, OutputStream out)
      throws IOException {
    ZipOutputStream zip = new ZipOutputStream(out);
    // Floats hardly compress, and a fixed date makes equal tensors give equal files.
    zip.setLevel(Deflater.NO_COMPRESSION);
    for (Map.Entry<String, NdArray> tensor : tensors.entrySet()) {
      ZipEntry entry = new ZipEntry(tensor.getKey() + NPY);
      entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
      zip.putNextEntry(entry);
      Npy.write(tensor.getValue(), zip);
    }
    zip.finish();
  }
}
