package dev.tilewright.onnx.edit;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.tilewright.onnx.model.Model;
import java.util.List;

/**
 * One change to a model: a named undo step in the window, and one line of an edit script.
 *
 * <p>A script line mirrors the record: {@code RenameTensor(from, to)} is {@code {"edit":
 * "rename-tensor", "from": ..., "to": ...}}. The names of these records and of their components are
 * therefore a file format. Nodes and tensors are given by {@link Addresses}.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "edit")
public sealed interface Edit
    permits AddInput,
        AddLayer,
        AddLoss,
        AddNode,
        AddOutput,
        Annotate,
        Batch,
        Bypass,
        Connect,
        ConstantsToInitializers,
        Delete,
        Duplicate,
        Expand,
        Externalize,
        Extract,
        ExtractGraph,
        FoldConstants,
        FreezeInputs,
        FreezeWeights,
        Fuse,
        Insert,
        KeepFloat,
        Paste,
        RandomWeights,
        RemoveInitializer,
        RemoveInput,
        RemoveOutput,
        RemoveUnused,
        RenameNode,
        RenameTensor,
        Reorder,
        Replace,
        SetAnnotations,
        SetAttribute,
        SetBatch,
        SetDoc,
        SetInitializer,
        SetMetadata,
        SetMode,
        SetOpset,
        SetOutputs,
        SetType,
        ToHalf {
  /** What the step is called in the Undo menu, such as "Rename 'x' to 'image'". */
  String title();

  /**
   * The next snapshot. The nodes that remain keep their ids. The result may be an invalid model, as
   * it is between two gestures; an edit that makes no sense is refused.
   *
   * @throws dev.tilewright.onnx.model.ModelException when the edit is refused
   */
  Model apply(Model model);

  /** As {@link #apply}, with whatever the user should be told about the result. */
  default Outcome perform(Model model) {
    return new Outcome(apply(model), List.of());
  }
}
