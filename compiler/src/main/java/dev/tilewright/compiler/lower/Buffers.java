package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.tile.TileMapping;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the buffer of each tensor, when it is first asked for. */
final class Buffers {
  private final Layouts layouts;
  private final Aliases aliases;
  private final Map<Tensor, Buffer> byTensor = new HashMap<>();
  private final List<Buffer> all = new ArrayList<>();

  Buffers(Layouts layouts, Aliases aliases) {
    this.layouts = layouts;
    this.aliases = aliases;
  }

  List<Buffer> all() {
    return List.copyOf(all);
  }

  /** The buffers of some operands; an omitted one stays null. */
  List<@Nullable Buffer> of(List<@Nullable Tensor> tensors) {
    List<@Nullable Buffer> buffers = new ArrayList<>(tensors.size());
    for (Tensor tensor : tensors) {
      buffers.add(tensor == null ? null : of(tensor));
    }
    return Collections.unmodifiableList(buffers);
  }

  Buffer of(Tensor tensor) {
    Buffer buffer = byTensor.get(tensor);
    if (buffer == null) {
      // The buffer that an alias names was written earlier, so this does not recurse far.
      Buffer.Alias alias = aliasOf(tensor);
      Home home = layouts.home(tensor);
      boolean hasBytes =
          home instanceof Home.OnChip
              && !aliases.isView(tensor)
              && !aliases.hasNoBytes(tensor)
              && !ComputeCosts.isImmediate(tensor);
      TileMapping mapping = hasBytes ? layouts.resting(tensor) : TileMapping.NONE;
      buffer =
          new Buffer(
              all.size(),
              tensor.name(),
              tensor.info(),
              tensor.isDynamic(),
              tensor.role(),
              home,
              mapping,
              mapping.bytes(),
              alias,
              tensor.initial());
      byTensor.put(tensor, buffer);
      all.add(buffer);
    }
    return buffer;
  }

  private Buffer.Alias aliasOf(Tensor tensor) {
    if (aliases.isView(tensor)) {
      return new Buffer.Alias.ViewOf(of(aliases.ownerOf(tensor)).id());
    }
    return aliases
        .overwrittenBy(tensor)
        .<Buffer.Alias>map(old -> new Buffer.Alias.Overwrites(of(old).id()))
        .orElse(Buffer.Alias.NONE);
  }
}
