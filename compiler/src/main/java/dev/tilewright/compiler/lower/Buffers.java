package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.cost.Layout;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.tile.TileMapping;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the buffer of each tensor, when it is first asked for. */
final class Buffers {
  private static final Layout NOWHERE = Layout.of(TileMapping.NONE, 1);

  private final Layouts layouts;
  private final Aliases aliases;
  private final Table<Tensor, Buffer> byTensor = new Table<>();
  private final List<Buffer> all = new ArrayList<>();

  Buffers(Layouts layouts, Aliases aliases) {
    this.layouts = layouts;
    this.aliases = aliases;
  }

  List<Buffer> all() {
    return Collections.unmodifiableList(all);
  }

  /** The buffers of some operands; an omitted one stays null. */
  List<@Nullable Buffer> of(List<@Nullable Tensor> tensors) {
    @Nullable Buffer[] buffers = new Buffer[tensors.size()];
    for (int i = 0; i < buffers.length; i++) {
      Tensor tensor = tensors.get(i);
      buffers[i] = tensor == null ? null : of(tensor);
    }
    return Arrays.asList(buffers);
  }

  List<Buffer> ofEach(List<Tensor> tensors) {
    Buffer[] buffers = new Buffer[tensors.size()];
    Arrays.setAll(buffers, i -> of(tensors.get(i)));
    return Arrays.asList(buffers);
  }

  Buffer of(Tensor tensor) {
    Buffer buffer = byTensor.get(tensor);
    if (buffer == null) {
      // The buffer that an alias names was written earlier, so this does not recurse far.
      Buffer.Alias alias = aliasOf(tensor);
      Home home = layouts.home(tensor);
      boolean hasBytes =
          home instanceof Home.OnChip
              && !(alias instanceof Buffer.Alias.ViewOf)
              && !aliases.hasNoBytes(tensor)
              && !tensor.isImmediate();
      Layout layout = hasBytes ? layouts.resting(tensor) : NOWHERE;
      buffer =
          new Buffer(
              all.size(),
              tensor.name(),
              tensor.info(),
              tensor.isDynamic(),
              tensor.role(),
              home,
              layout.mapping(),
              layout.bytes(),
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
    Tensor old = aliases.overwrittenBy(tensor);
    return old == null ? Buffer.Alias.NONE : new Buffer.Alias.Overwrites(of(old).id());
  }
}
