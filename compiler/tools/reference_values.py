"""Rewrites the results in reference-cases.txt. It needs numpy, onnx and onnxruntime 1.30 or later.

A result is that of ONNX Runtime's CPU kernel where that release has one. Otherwise a function
below puts it together from other kernels, as the operator's documentation, its GPU kernel or the
fusion that writes it describes. NaN marks an element that ONNX Runtime leaves unspecified.
"""

import math
import pathlib
import re
from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np
import onnxruntime
from onnx import TensorProto, ValueInfoProto, helper

CASES = pathlib.Path(__file__).parent.parent / "src/test/resources/dev/tilewright/compiler/reference-cases.txt"
FP8 = ml_dtypes.float8_e4m3fn
TYPES = dict(f="f4", p="f4", e=FP8, m=ml_dtypes.float8_e8m0fnu, u="u1", s="i1", j="i4", i="i8", b="?")
Array = Any
REFERENCES: dict[str, Callable[..., Any]] = {}


def seeds() -> Iterator[int]:
    """The states of RuntimeCase's SplittableRandom."""
    return ((5 + step * 0x9E3779B97F4A7C15) % 2**64 for step in range(1, 2**31))


def draw(kind: str, state: int) -> float:
    def mixed(*rounds: tuple[int, int]) -> int:
        z = state
        for shift, factor in rounds:
            z = (z ^ z >> shift) * factor % 2**64
        return z

    if kind in "us":
        return (mixed((33, 0x62A9D9ED799705F5), (28, 0xCB24D0A5C88C35B3)) >> 32) % 256 - 128 * (kind == "s")
    share = (mixed((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)) >> 11) / 2**53
    return 0.01 + 0.02 * share if kind == "p" else 2 * share - 1


def operand(text: str, states: Iterator[int]) -> Array:
    parts = re.fullmatch(r"(\w)\[(.*?)](?:\((.*)\))?", text)
    if not parts:
        return None
    shape = [int(size) for size in parts[2].split(",") if size]
    values = parts[3].split(",") if parts[3] else [draw(parts[1], next(states)) for _ in range(math.prod(shape))]
    return np.resize(np.array(values, float), shape).astype(TYPES[parts[1]])


def attribute(text: str) -> Any:
    if text.startswith("["):
        return [attribute(item) for item in text[1:-1].split(",")]
    return int(text) if re.fullmatch(r"-?\d+", text) else float(text) if re.fullmatch(r"[-\d.]+", text) else text


def session(op: str, inputs: Array, count: int, attributes: dict[str, Any]) -> onnxruntime.InferenceSession:
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    outputs = [f"y{i}" for i in range(count)]
    domain = "com.microsoft" if op.startswith("ms.") else ""
    graph = helper.make_graph(
        [helper.make_node(op.removeprefix("ms."), names, outputs, domain=domain, **attributes)],
        op,
        [helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for n, x in zip(names, inputs) if n],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) if n == "y3" else ValueInfoProto(name=n) for n in outputs],
    )
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
    return onnxruntime.InferenceSession(helper.make_model(graph, opset_imports=opsets, ir_version=11).SerializeToString())


def kernel(op: str, *given: Array, count: int = 1, **attributes: Any) -> Array:
    inputs = [None if x is None else np.array(x, order="C") for x in given]
    results = session(op, inputs, count, attributes).run(None, {f"x{i}": x for i, x in enumerate(inputs) if x is not None})
    return results if count > 1 else results[0]


def reference(*operators: str) -> Callable[[Callable[..., Any]], None]:
    return lambda function: REFERENCES.update(dict.fromkeys(operators, function))


def int32(*values: int) -> Array:
    return np.array(values, "i4")


def first(x: Array) -> Array:
    return x.transpose(0, 3, 1, 2)


def last(x: Array) -> Array:
    return x.transpose(0, 2, 3, 1)


def silu(x: Array) -> Array:
    return kernel("ms.QuickGelu", x, alpha=1.0)


def quantised(x: Array, scale: Array) -> Array:
    return kernel("QuantizeLinear", x, scale, np.int8(0))


def rounded(x: Array, scale: Array) -> Array:
    return quantised(x, scale) * scale


def by_columns(weights: Array) -> Array:
    return weights.reshape(weights.shape[::-1]).T


def nibbles(packed: Array) -> Array:
    codes = np.stack([packed & 15, packed >> 4], -1).reshape(*packed.shape[:-1], -1)
    return codes.view(ml_dtypes.float4_e2m1fn).astype("f4")


def in_blocks(fields: Array, scales: Array) -> Array:
    return fields.astype("f4") * scales.astype("f4").repeat(fields.shape[-1] // scales.shape[-1], -1)


# The unfused graphs.
REFERENCES.update(
    BiasAdd=lambda x, bias, skip: x + bias + skip,
    BiasDropout=lambda x, bias, skip, ratio, training: kernel("Dropout", x + bias, ratio, training) + skip,
    BiasSoftmax=lambda x, bias, axis, **_: kernel("Softmax", (x + bias).reshape(*x.shape[:axis], -1)).reshape(x.shape),
    BiasSplitGelu=lambda x, bias: np.split(x + bias, 2, -1)[0] * kernel("Gelu", np.split(x + bias, 2, -1)[1]),
    FusedMatMulActivation=lambda a, b, activation, activation_axis, **rest: kernel(
        activation, kernel("ms.FusedMatMul", a, b, **rest), axis=activation_axis
    ),
    GemmFastGelu=lambda x, weights, bias: kernel("ms.FastGelu", x @ weights, bias),
    GemmaRotaryEmbedding=lambda angles, *x, count: [x[i] * np.cos(angles[:, None]) + x[i + 1] * np.sin(angles[:, None]) for i in (0, 2)],
    NhwcConv=lambda x, weights, bias, **rest: last(kernel("Conv", first(x), first(weights), bias, **rest)),
    NhwcFusedConv=lambda x, weights, bias, z, **rest: last(kernel("ms.FusedConv", first(x), weights, bias, first(z), **rest)),
    QLinearReduceMean=lambda x, scale, zero, *result, axes, keepdims: kernel(
        "QuantizeLinear", kernel("DequantizeLinear", x, scale, zero).mean(tuple(axes), keepdims=bool(keepdims)), *result
    ),
    MatMulBlockQuantizedFp4Weight=lambda x, weights, scales, scale, _, bias: x @ (in_blocks(nibbles(weights), scales.view(FP8)) * scale).T + bias,
    MatMulBlockQuantizedFp8Weight=lambda x, weights, scales, step, bias, **_: (x / step).astype(FP8).astype("f4") * step @ in_blocks(weights, scales).T + bias,
    GemmFloat8=lambda a, b, c, left, right, activation, **rest: kernel(
        activation.title(), kernel("Gemm", a.astype("f4") * left, b.astype("f4") * right, c, **rest)
    ),
    QuantizeWithOrder=lambda x, scale, **_: quantised(x, scale),
    DequantizeWithOrder=lambda x, scale, **_: x * scale,
    QOrderedGelu=lambda x, scale, step: quantised(kernel("Gelu", x * scale), step),
    QOrderedLayerNormalization=lambda x, scale, gamma, beta, step: quantised(kernel("LayerNormalization", x * scale, gamma, beta), step),
    QOrderedMatMul=lambda a, left, b, right, step, bias, c, scale, **_: quantised(a * left @ (by_columns(b) * right) + bias + c * scale, step),
)


@reference("QOrderedAttention")
def ordered_attention(x: Array, scale: Array, *rest: Array, num_heads: int, **_: int) -> Array:
    q, k, v = (
        rounded(x * scale @ (by_columns(rest[3 + i]) * rest[6 + i]) + rest[9 + i], rest[i]).reshape(*x.shape[:2], num_heads, -1).swapaxes(1, 2)
        for i in range(3)
    )
    scores = rounded(q @ k.swapaxes(2, 3), rest[12]) / math.sqrt(q.shape[3]) + (rest[15][:, None, None] - 1).astype("f4") * 10000
    return quantised((rounded(kernel("Softmax", scores), rest[13]) @ v).swapaxes(1, 2).reshape(x.shape), rest[14])


@reference("GroupNorm", "SkipGroupNorm")
def group_norm(x: Array, gamma: Array, beta: Array, *added: Array, groups: int, activation: int, channels_last: int = 1, count: int = 1, **rest: float) -> Array:
    total = x + added[0][:, None, None] + added[1] if added else x
    y = kernel("GroupNormalization", first(total) if channels_last else total, gamma, beta, num_groups=groups, **rest)
    y = silu(y) if activation else y
    return [last(y) if channels_last else y, total][:count]


@reference("RelativePositionBias")
def relative_bias(table: Array, queries: Array, keys: Array, max_distance: int, is_bidirectional: int = 0) -> Array:
    buckets = len(table) // (1 + is_bidirectional)
    near = buckets // 2

    def bucket(ahead: int) -> int:
        distance = abs(ahead) if is_bidirectional else max(0, -ahead)
        if distance >= near:
            distance = min(buckets - 1, near + int(math.log(distance / near) / math.log(max_distance / near) * (buckets - near)))
        return distance + buckets * (is_bidirectional and ahead > 0)

    return table.reshape(1, -1, len(table))[..., [[bucket(k - q) for k in range(keys)] for q in range(queries)]]


@reference("RestorePadding")
def restore_padding(x: Array, offsets: Array) -> Array:
    padded = np.zeros((offsets.size, x.shape[1]), "f4")
    padded[offsets.flat[: len(x)]] = x
    return padded.reshape(*offsets.shape, -1)


@reference("RemovePadding")
def remove_padding(x: Array, lengths: Array, count: int) -> Array:
    """With the rows that Tilewright keeps for the padding, and their offsets from the end."""
    real = (np.arange(x.shape[1]) < lengths[:, None]).ravel()
    offsets = np.concatenate([np.flatnonzero(real), np.flatnonzero(~real) - real.size]).astype("i4")
    rows = x.reshape(real.size, -1)[offsets] * (offsets >= 0)[:, None]
    return [rows, offsets.reshape(x.shape[:2]), int32(0, *lengths.cumsum()), lengths.max(keepdims=True)]


@reference("GatedRelativePositionBias")
def gated_bias(x: Array, shift: Array, bias: Array, weights: Array, offset: Array, factor: Array, offsets: Array = None, *, num_heads: int) -> Array:
    x = x if offsets is None else REFERENCES["RestorePadding"](x, offsets)
    heads = (x + shift).reshape(*x.shape[:2], num_heads, -1).swapaxes(1, 2)
    u, r = np.split(kernel("Sigmoid", (heads @ weights + offset).reshape(*heads.shape[:3], 2, -1).sum(-1)), 2, -1)
    return (u * (r * factor - 1) + 2) * bias


def each_sequence(bounds: Array, bias: Array, attend: Callable[[slice, Array], Array]) -> Array:
    rows = []
    for i, (start, end) in enumerate(zip(bounds, bounds[1:])):
        own = None if bias is None else bias[None, i % len(bias), :, : end - start, : end - start]
        rows.append(attend(slice(start, end), own)[0])
    return np.concatenate(rows)


@reference("PackedAttention")
def packed_attention(x: Array, weights: Array, bias: Array, _: Array, bounds: Array, added: Array, **rest: Any) -> Array:
    return each_sequence(bounds, added, lambda own, extra: kernel("ms.Attention", x[None, own], weights, bias, None, None, extra, **rest))


@reference("PackedMultiHeadAttention")
def packed_heads(q: Array, k: Array, v: Array, bias: Array, _: Array, bounds: Array, added: Array = None, **rest: Any) -> Array:
    parts = [q, k, v] if k is not None else [q[:, :, i].reshape(len(q), -1) for i in range(3)]
    return each_sequence(bounds, added, lambda own, extra: kernel("ms.MultiHeadAttention", *(x[None, own] for x in parts), bias, None, extra, **rest))


@reference("LongformerAttention")
def longformer(x: Array, weights: Array, bias: Array, mask: Array, wide: Array, wide_bias: Array, marked: Array, window: int, **rest: int) -> Array:
    real = mask == 0
    positions = np.arange(x.shape[1])
    seen = ((abs(positions - positions[:, None]) <= window) | (marked[:, None] > 0)) & real[:, None]
    local = kernel("ms.Attention", x, weights, bias, seen.astype("i4"), **rest)
    return np.where(marked[..., None], kernel("ms.Attention", x, wide, wide_bias, real.astype("i4"), **rest), local) * real[..., None]


@reference("Attention")
def attention(x: Array, weights: Array, bias: Array, mask: Array = None, past: Array = None, _: Array = None, valid: Array = None, **given: Any) -> Array:
    """Rotates as GPT-NeoX does, and attends on the valid part of the cache."""
    heads, parts = given["num_heads"], np.split(x @ weights + bias, 3, -1)
    start = 0 if past is None else past.shape[3] if valid is None else valid[0]
    end = start + x.shape[1]
    if given.get("do_rotary"):
        width = given.get("rotary_embedding_dim", parts[0].shape[2] // heads)
        angles = np.outer(range(end), 10000 ** -(np.arange(0, width, 2) / width)).astype("f4")
        for i in 0, 1:
            parts[i] = kernel("ms.RotaryEmbedding", parts[i], np.int64([start]), np.cos(angles), np.sin(angles), num_heads=heads, rotary_embedding_dim=width)
    mask = mask[:, 0, start:end, :end] if mask is not None and mask.ndim == 4 else mask
    caches = [] if past is None else past[:, :, :, :start]
    y, *present = kernel("ms.MultiHeadAttention", *parts, None, mask, None, *caches, count=3, num_heads=heads, unidirectional=given.get("unidirectional", 0))
    return [y] if past is None else [y, np.concatenate([np.stack(present), past[:, :, :, end:]], 3)]


@reference("DecoderMaskedSelfAttention")
def masked_self_attention(x: Array, weights: Array, bias: Array, mask: Array, past: Array, *rest: Array, **given: Any) -> Array:
    batch, heads, length, _ = shape = past.shape[1:]
    keys = past[0].reshape(batch, heads, -1, length, 4).swapaxes(2, 3).reshape(shape)
    y, present = REFERENCES["Attention"](x, weights, bias, mask, np.stack([keys, past[1]]), *rest, **given)
    return [y, np.stack([present[0].reshape(batch, heads, length, -1, 4).swapaxes(2, 3).reshape(shape), present[1]])]


@reference("DecoderMaskedMultiHeadAttention")
def masked_heads(q: Array, k: Array, v: Array, *rest: Array, **given: Any) -> Array:
    if given.pop("output_qk", 0):
        return kernel("ms.MultiHeadAttention", q, k, v, **given)
    return kernel("ms.DecoderMaskedMultiHeadAttention", *np.split(q, 3, -1), *rest, **given)


@reference("MultiHeadAttention")
def multi_head(*inputs: Array, **given: Any) -> Array:
    """Of a mask with offsets for a GPU, only the lengths matter."""
    mask = None if inputs[4] is None else inputs[4][: len(inputs[0])]
    return kernel("ms.MultiHeadAttention", *inputs[:4], mask, *inputs[5:], **given)


@reference("GroupQueryAttention")
def group_query(q: Array, k: Array, v: Array, *rest: Array, qk_norm_epsilon: float = 0, **given: Any) -> Array:
    if qk_norm_epsilon:
        q, k = (kernel("RMSNormalization", x.reshape(-1, len(w)), w, epsilon=qk_norm_epsilon).reshape(x.shape) for x, w in zip((q, k), rest[-2:]))
        rest = rest[:-2]
    if rest[0] is not None and rest[0].dtype == FP8:
        fresh = [(x / scale).astype(FP8).astype("f4") * scale for x, scale in zip((k, v), rest[-2:])]
        past = [x.astype("f4") * scale for x, scale in zip(rest, rest[-2:])]
        y, *present = kernel("ms.GroupQueryAttention", q, *fresh, *past, *rest[2:4], count=3, num_heads=given["num_heads"], kv_num_heads=given["kv_num_heads"])
        return [y, *((x / scale).astype(FP8) for x, scale in zip(present, rest[-2:]))]
    results = kernel("ms.GroupQueryAttention", q, k, v, *rest, **given | dict(count=3))
    if given.get("sliding_window_cache"):
        capacity = rest[0].shape[2]
        dropped = capacity - given["local_window_size"] + 1
        for sample, total in enumerate(rest[2] + 1):
            for cache in results[1:]:
                cache[sample, :, total - dropped * math.ceil(max(0, total - capacity) / dropped) :] = np.nan
    return results


@reference("SparseAttention")
def sparse_attention(*inputs: Array, **given: int) -> Array:
    """The kernel insists on writing its caches in place."""
    own = session("ms.SparseAttention", inputs, 3, given)
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(x) for x in inputs]
    binding = own.io_binding()
    for i, value in enumerate(values):
        binding.bind_ortvalue_input(f"x{i}", value)
    binding.bind_output("y0")
    for i in 1, 2:
        binding.bind_ortvalue_output(f"y{i}", values[2 + i])
    own.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()


def latent_attention(q: Array, k: Array, page: Array, cos: Array, sin: Array, num_heads: int, rotary_offset: int, v_head_size: int, scale: float, **_: Any) -> Array:
    """For one token, which fills the only page."""
    heads = np.concatenate([q, k], 1).reshape(1, num_heads + 1, 1, -1)
    heads[..., rotary_offset:] = kernel("ms.RotaryEmbedding", heads[..., rotary_offset:], np.int64([page.shape[1] - 1]), cos, sin)
    keys = np.concatenate([page[:, :-1].swapaxes(1, 2), heads[:, -1:]], 2)
    return kernel("Attention", heads[:, :-1], keys, keys[..., :v_head_size], scale=scale).reshape(1, -1)


@reference("PagedAttention")
def paged_attention(*inputs: Array, is_causal: int = 1, **given: Any) -> Array:
    """GroupQueryAttention on each sequence's pages. The cases' slots are those of their tables."""
    q, k, v, keys, values, bounds, pasts, table, cos, sin, _, sink = (inputs + (None,) * 4)[:12]
    if values is None:
        return latent_attention(q, k, keys, cos, sin, **given)
    given |= dict(count=3, causal=is_causal) | (dict(kv_cache_bit_width=8) if keys.dtype == np.int8 else {})
    rows = []
    for start, end, past, pages in zip(bounds, bounds[1:], pasts, table):
        total = past + end - start
        slots = np.divmod(np.arange(total), keys.shape[1])
        places = pages[slots[0]], slots[1]
        fresh = [None if x is None else x[None, start:end] for x in (q, k, v)]
        caches = [x[places][None].swapaxes(1, 2) for x in (keys, values)]
        y, *present = kernel("ms.GroupQueryAttention", *fresh, *caches, int32(total - 1), np.int32(total), cos, sin, None, None, sink, *inputs[14:], **given)
        keys[places], values[places] = (x[0].swapaxes(0, 1) for x in present)
        rows.append(y[0])
    return [np.concatenate(rows), keys, values]


def in_window(op: str, along: int, timed: tuple[int, ...]) -> Callable[..., Any]:
    """A window of states is that of ever longer prefixes."""

    def run(*given: Array, state_window: int = 0, **rest: Any) -> Array:
        if not state_window:
            return kernel(op, *given, **rest)
        inputs = [x[-1] if i == 3 and x is not None else x for i, x in enumerate(given)]
        ends = range(1, given[0].shape[along] + 1)
        runs = [kernel(op, *(x.take(range(end), along) if i in timed else x for i, x in enumerate(inputs)), **rest) for end in ends]
        return [runs[-1][0], np.stack(([runs[0][1] * 0] * state_window + [state for _, state in runs])[-state_window:])]

    return run


REFERENCES.update(
    LinearAttention=in_window("ms.LinearAttention", 1, (0, 1, 2, 4, 5)),
    CausalConvWithState=in_window("ms.CausalConvWithState", 2, (0,)),
)


@reference("MoE")
def sparse_mixer(x: Array, router: Array, up: Array, _a: Array, down: Array, _b: Array, gate: Array, **_: Any) -> Array:
    result = np.zeros_like(x)
    for token, scores in enumerate(router):
        remaining = list(np.argsort(-scores))
        for best in remaining[:2]:
            near = [e for e in remaining if scores[best] - scores[e] <= 0.02 * max(abs(scores[e]), scores[best])]
            result[token] += down[best] @ (silu(up[best] @ x[token]) * (gate[best] @ x[token])) / np.exp(scores[near] - scores[best]).sum()
            remaining.remove(best)
    return result


@reference("QMoE")
def float_experts(x: Array, router: Array, *rest: Array, quant_type: str, expert_weight_bits: int = 4, **given: Any) -> Array:
    layers = []
    for i in 0, 1:
        weights, scales, bias = rest[3 * i : 3 * i + 3]
        wide = weights.astype("f4") if quant_type == "fp8" else in_blocks(nibbles(weights).swapaxes(1, 2), scales)
        layers += [wide * rest[13 + i][:, None, None], bias]
    return kernel("ms.MoE", x, router, *layers, normalize_routing_weights=1, **given)


@reference("MatMulNBitsQkv", "MatMulNBitsMlp")
def packed_layers(x: Array, skip: Array, scale: Array, *rest: Array, K: int, block_size: int, activation: str = "", **_: int) -> Array:
    total = x if skip is None else x + skip
    normal = kernel("RMSNormalization", total, scale, epsilon=1e-5 if activation else 1e-6)
    products = [
        kernel("ms.MatMulNBits", normal, *rest[i : i + 2], None, None, *rest[i + 2 : i + 3], K=K, N=len(rest[i]), block_size=block_size)
        for i in range(0, len(rest), 3)
    ]
    return silu(products[0]) * products[1] if activation else [*products, total]


def written(x: Array) -> str:
    kind = next(letter for letter, dtype in TYPES.items() if x.dtype == dtype)
    return f"{kind}[{','.join(map(str, x.shape))}]({','.join(f'{float(value):.6g}'.replace('nan', 'NaN') for value in x.flat)})"


def solved(line: str) -> str:
    case = line.partition(" => ")[0]
    head, operands = case.split(" : ")
    op, *pairs = head.split()
    attributes = {name: attribute(value) for name, value in (pair.split("=") for pair in pairs)}
    wanted = [int(index) for index in str(attributes.pop("outputs", 0)).split(",")]
    if wanted != [0]:
        attributes["count"] = wanted[-1] + 1
    states = seeds()
    function = REFERENCES.get(op.removeprefix("ms."), lambda *inputs, **given: kernel(op, *inputs, **given))
    results = function(*[operand(text, states) for text in operands.split()], **attributes)
    return f"{case} => {' '.join(written(results[i] if isinstance(results, list) else results) for i in wanted)}"


CASES.write_text("".join(f"{line if line.startswith('#') else solved(line)}\n" for line in CASES.read_text().splitlines()))
