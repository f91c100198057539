package dev.tilewright.onnx.infer;

/** A property of an operator that passes ask for instead of its name. */
public enum Trait {
  /** Each element of the result depends only on the same elements of the broadcast inputs. */
  POINTWISE,
  /** Treats each index of its first input's first axis by itself. */
  PER_SAMPLE,
  /** Combines elements along the axes that it is given. */
  REDUCTION,
  /** Gives the same elements in the same order, in another shape. */
  RESHAPE,
  /** Moves nothing on a device. */
  VIEW,
  /** Joins or cuts tensors, and changes no element. */
  REGROUPS,
  /** Scales its input by statistics that it takes of it. */
  NORMALISES,
  /** Planned as a matrix product. */
  MATMUL,
  /** Planned as a convolution. */
  CONVOLUTION,
  /** Planned as a loop of matrix products over time. */
  RECURRENT,
  /** Planned as a slice or an update at indices. */
  SLICING,
  /** Its second input holds indices. */
  INDEXED,
  /** Its inputs after the first are parameters, which are not trained. */
  PARAMETERISED,
  /** Builds or reads a sequence. */
  SEQUENCE,
  /** Generates text by calling the graph in its attribute {@code decoder} for every token. */
  GENERATION,
  /** Runs even when nothing reads its result. */
  SIDE_EFFECT,
  /** ONNX Runtime's kernel covers only some uses, so a run takes the decomposition. */
  PARTIAL_KERNEL,
  /** Lets no gradient through, which its decomposition would. */
  STOPS_GRADIENT,
  /** Has no gradient, although its decomposition has one. */
  NO_GRADIENT
}
