"""Rewrites the operator tables from the installed onnx and onnxruntime packages.

Run it after a new opset appears, then give each new operator a help line and a definition. The
help lines that a table has are kept. SchemaParser describes the format.
"""

import pathlib
import re
import typing

import numpy
import onnx
import onnxruntime
from onnxruntime.capi._pybind_state import get_all_operator_schema

TABLES = pathlib.Path(__file__).parent.parent / "src/main/resources/dev/tilewright/onnx/schema"
LABELS = {"float": "float32", "double": "float64"}


def type_label(text: str) -> str:
    kind, _, element = text.rstrip(")").partition("(")
    return LABELS.get(element, element) if kind == "tensor" else kind


def port(formal: onnx.defs.OpSchema.FormalParameter) -> str:
    kind = type_label(formal.type_str) if "(" in formal.type_str else formal.type_str
    variadic = "*" if formal.is_homogeneous else "~"
    mark = {"Single": "", "Optional": "?", "Variadic": variadic}[formal.option.name]
    return f"{formal.name.replace(' ', '_')}:{kind}{mark}"


def literal(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(literal, value))
    if isinstance(value, float):
        return str(numpy.float32(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def attribute(spec: onnx.defs.OpSchema.Attribute) -> str:
    text = f"{spec.name}:{spec.type.name}"
    if spec.default_value.name:
        return f"{text}={literal(onnx.helper.get_attribute_value(spec.default_value))}"
    return text + "!" * spec.required


def constraint(spec: onnx.defs.OpSchema.TypeConstraintParam) -> str:
    return f"{spec.type_param_str}:{','.join(sorted(set(map(type_label, spec.allowed_type_strs))))}"


def block(schema: onnx.defs.OpSchema) -> str:
    rows = {
        "in": [port(p) for p in schema.inputs],
        "out": [port(p) for p in schema.outputs],
        "attr": [attribute(a) for _, a in sorted(schema.attributes.items())],
        "type": [constraint(c) for c in schema.type_constraints],
    }
    title = f"= {schema.name} {schema.since_version}" + " deprecated" * schema.deprecated
    return "\n".join([title] + [f"{key} {' '.join(words)}" for key, words in rows.items() if words])


def write(name: str, source: str, schemas: list) -> None:
    table = TABLES / f"{name}.txt"
    helps = dict(re.findall(r"(?m)^= (\S+) .*\n(?:[^=].*\n)*?(help .*)", table.read_text()))
    lines = [f"# Written by tools/extract_schemas.py from {source}."]
    for schema in sorted(schemas, key=lambda s: (s.name, s.since_version)):
        lines.append(block(schema))
        if schema.name in helps:
            lines.append(helps.pop(schema.name))
    table.write_text("\n".join(lines) + "\n")


def from_runtime(schema: typing.Any) -> onnx.defs.OpSchema:
    """ONNX Runtime binds the same schemas under other names."""
    spec = onnx.defs.OpSchema

    def formal(p: typing.Any) -> onnx.defs.OpSchema.FormalParameter:
        option = spec.FormalParameterOption.__members__[p.option.name]
        return spec.FormalParameter(p.name, p.typeStr, param_option=option, is_homogeneous=p.isHomogeneous)

    def attribute_of(a: typing.Any) -> onnx.defs.OpSchema.Attribute:
        default = onnx.AttributeProto.FromString(a._default_value)
        if default.name:
            return spec.Attribute(a.name, default)
        return spec.Attribute(a.name, spec.AttrType.__members__[a.type.name], required=a.required)

    return spec(
        schema.name,
        schema.domain,
        schema.since_version,
        inputs=[formal(p) for p in schema.inputs],
        outputs=[formal(p) for p in schema.outputs],
        type_constraints=[(c.type_param_str, c.allowed_type_strs, "") for c in schema.type_constraints],
        attributes=[attribute_of(a) for a in schema.attributes.values()],
    )


def published(domain: str) -> list:
    return [s for s in onnx.defs.get_all_schemas_with_history() if s.domain == domain]


def contributed(domain: str, names: typing.Container[str]) -> list:
    return [from_runtime(s) for s in get_all_operator_schema() if s.domain == domain and s.name in names]


ONNX = f"ONNX {onnx.__version__}"
RUNTIME = f"ONNX Runtime {onnxruntime.__version__}"
write("ai.onnx", f"{ONNX} and {RUNTIME}", published("") + contributed("", ["SimplifiedLayerNormalization"]))
write("ai.onnx.ml", ONNX, published("ai.onnx.ml"))
# To add an operator of com.microsoft, put its "= NAME 1" and help lines in the table.
write("com.microsoft", RUNTIME, contributed("com.microsoft", re.findall(r"(?m)^= (\S+)", (TABLES / "com.microsoft.txt").read_text())))
