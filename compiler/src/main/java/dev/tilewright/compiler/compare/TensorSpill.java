package dev.tilewright.compiler.compare;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** Keeps tensors in a temporary file, so that only one at a time is in memory. */
final class TensorSpill implements AutoCloseable {
  private static final int CHUNK = 1 << 20;

  private record Place(TensorInfo info, long offset) {}

  private final FileChannel file;
  private final Map<String, Place> places = new HashMap<>();
  private long end;

  TensorSpill() throws IOException {
    file =
        FileChannel.open(
            Files.createTempFile("tilewright-", ".tensors"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
  }

  void put(String name, NdArray tensor) {
    places.put(name, new Place(tensor.info(), end));
    try {
      for (long done = 0; done < tensor.info().bytes(); ) {
        done += file.write(chunk(tensor, done), end + done);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(
          new IOException("Cannot keep the tensors in a temporary file: " + e.getMessage(), e));
    }
    end += tensor.info().bytes();
  }

  /** Shows a tensor, which is valid only during the call. */
  <T> T with(String name, Function<NdArray, T> use) {
    Place place = requireNonNull(places.get(name));
    try (Arena arena = Arena.ofConfined()) {
      NdArray tensor = NdArray.wrap(place.info(), arena.allocate(place.info().bytes()));
      for (long done = 0; done < place.info().bytes(); ) {
        int count = file.read(chunk(tensor, done), place.offset() + done);
        if (count < 0) {
          throw new EOFException("the temporary file was cut short");
        }
        done += count;
      }
      return use.apply(tensor);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ByteBuffer chunk(NdArray tensor, long from) {
    return tensor
        .data()
        .asSlice(from, Math.min(CHUNK, tensor.info().bytes() - from))
        .asByteBuffer();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
