package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.DefinedDomain;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.model.Domains;

/**
 * The operators of ai.onnx. Those that hold graphs are inferred by {@code infer.ControlFlowShapes}.
 */
public final class StandardDomain implements DefinedDomain {
  @Override
  public String name() {
    return Domains.ONNX;
  }

  @Override
  public boolean hasKernels() {
    return true;
  }

  @Override
  public void define(Definitions operators) {
    Arithmetic.define(operators);
    Activations.define(operators);
    Reductions.define(operators);
    Layouts.define(operators);
    Indexing.define(operators);
    Windows.define(operators);
    Products.define(operators);
    Attention.define(operators);
    Normalisations.define(operators);
    Quantisation.define(operators);
    SignalsAndText.define(operators);
    Sequences.define(operators);
  }
}
