package dev.tilewright.onnx.io;

import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Payload;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Where the tensors of one data file go, and the bytes of that file. */
final class DataLayout {
  private static final int PAGE = 4096;
  private static final int LARGEST_PADDING = 1 << 16;

  /** A tensor's bytes and the offset at which they go. */
  record Piece(Initializer tensor, MemorySegment bytes, long offset) {
    long end() {
      return offset + bytes.byteSize();
    }

    Piece at(long newOffset) {
      return new Piece(tensor, bytes, newOffset);
    }
  }

  private final List<Piece> pieces;
  private final MemorySegment background;

  private DataLayout(List<Piece> pieces, MemorySegment background) {
    this.pieces = pieces;
    this.background = background;
  }

  /** Changes an existing file. What the model does not use stays: another model may use it. */
  static DataLayout updating(List<Initializer> tensors, MemorySegment existing) {
    return new DataLayout(separated(tensors, existing.byteSize()), existing);
  }

  /** A new file of just these tensors. Padding stays, so an unedited model keeps its offsets. */
  static DataLayout compact(List<Initializer> tensors) {
    List<Piece> moved = new ArrayList<>();
    long oldEnd = 0;
    long shift = 0;
    for (Piece piece : separated(tensors, 0)) {
      long gap = piece.offset() - oldEnd;
      boolean isPadding = gap < Long.BYTES || (gap < LARGEST_PADDING && piece.offset() % PAGE == 0);
      shift += isPadding ? 0 : gap;
      moved.add(piece.at(piece.offset() - shift));
      oldEnd = Math.max(oldEnd, piece.end());
    }
    return new DataLayout(moved, MemorySegment.NULL);
  }

  /** The pieces by offset. New bytes that would overlap another tensor move to the end. */
  private static List<Piece> separated(List<Initializer> tensors, long fileSize) {
    List<Piece> wanted =
        tensors.stream()
            .map(
                tensor ->
                    new Piece(
                        tensor,
                        tensor.rawBytes().orElseThrow(),
                        tensor.external().orElseThrow().offset()))
            .sorted(Comparator.comparingLong(Piece::offset).thenComparingLong(Piece::end))
            .toList();
    long tail = wanted.stream().mapToLong(Piece::end).reduce(fileSize, Math::max);
    List<Piece> placed = new ArrayList<>();
    long end = 0;
    for (int i = 0; i < wanted.size(); i++) {
      Piece piece = wanted.get(i);
      boolean overlaps =
          piece.offset() < end
              || (i + 1 < wanted.size() && wanted.get(i + 1).offset() < piece.end());
      if (overlaps && !(piece.tensor().payload() instanceof Payload.External)) {
        placed.add(piece.at(tail));
        tail += piece.bytes().byteSize();
      } else {
        placed.add(piece);
        end = Math.max(end, piece.end());
      }
    }
    placed.sort(Comparator.comparingLong(Piece::offset));
    return placed;
  }

  List<Piece> pieces() {
    return pieces;
  }

  /** Whether a file holds every piece in its place already. */
  boolean isHeldBy(MemorySegment file) {
    return pieces.stream().allMatch(piece -> holds(file, piece));
  }

  /** Whether every byte of the existing file stays as it is. */
  boolean onlyAppends() {
    return pieces.stream()
        .allMatch(piece -> piece.offset() >= background.byteSize() || holds(background, piece));
  }

  private static boolean holds(MemorySegment file, Piece piece) {
    return piece.end() <= file.byteSize()
        && file.asSlice(piece.offset(), piece.bytes().byteSize()).mismatch(piece.bytes()) < 0;
  }

  long size() {
    return pieces.stream().mapToLong(Piece::end).reduce(background.byteSize(), Math::max);
  }

  void writeTo(OutputStream out) throws IOException {
    long position = 0;
    for (Piece piece : pieces) {
      fill(position, piece.offset(), out);
      // Tied weights share their bytes, which are then written already.
      EncodedMessage.copy(
          piece.bytes().asSlice(Math.clamp(position - piece.offset(), 0, piece.bytes().byteSize())),
          out);
      position = Math.max(position, piece.end());
    }
    fill(position, background.byteSize(), out);
  }

  private void fill(long from, long to, OutputStream out) throws IOException {
    long kept = Math.min(to, background.byteSize());
    if (from < kept) {
      EncodedMessage.copy(background.asSlice(from, kept - from), out);
    }
    for (long position = Math.max(from, kept); position < to; position++) {
      out.write(0);
    }
  }
}
