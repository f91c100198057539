package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.DefinedDomain;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.model.Domains;

/** The operators of com.microsoft. Those that are not defined here run on the host. */
public final class MicrosoftDomain implements DefinedDomain {
  @Override
  public String name() {
    return Domains.MICROSOFT;
  }

  @Override
  public boolean hasKernels() {
    return true;
  }

  @Override
  public void define(Definitions ops) {
    FusedLayers.define(ops);
    FusedNormalisations.define(ops);
    FusedAttention.define(ops);
    GroupQueryAttention.define(ops);
    PagedAttention.define(ops);
    SparseAttention.define(ops);
    LongformerAttention.define(ops);
    PackedSequences.define(ops);
    LinearAttention.define(ops);
    CausalConvolution.define(ops);
    Rotations.define(ops);
    PositionBiases.define(ops);
    LinearQuantised.define(ops);
    BlockQuantised.define(ops);
    PackedLayers.define(ops);
    SmallFloats.define(ops);
    OrderedQuantised.define(ops);
    QuantisedLstm.define(ops);
    Experts.define(ops);
    Generation.define(ops);
    // These had their start here, before the standard took them.
    ops.add("GatherND").as(f -> f.input(0).apply("GatherND", f.input(1).asIndex()));
    ops.add("Trilu")
        .as(
            f ->
                f.input(0)
                    .apply(
                        "Trilu",
                        f.attributes(),
                        f.optional(1).map(k -> k.reshape()).orElse(f.absent())));
    ops.add("Range")
        .as(
            f ->
                f.input(0)
                    .reshape()
                    .apply(
                        "Range",
                        f.input(1).reshape(),
                        f.optional(2).orElse(f.input(0).number(1)).reshape()));
    ops.add("GridSample")
        .as(
            f ->
                f.input(0)
                    .apply(
                        "GridSample",
                        f.attributes()
                            .with(
                                "mode",
                                f.attributes()
                                    .getString("mode", "bilinear")
                                    .replaceFirst("^bi", "")),
                        f.input(1)));
  }
}
