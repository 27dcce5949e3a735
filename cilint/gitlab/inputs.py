"""`spec:inputs`: what a file declares, and the values that it is given."""

from typing import Any, NamedTuple

from cilint.gitlab.nodes import (
    Interpolated,
    Mapping,
    Missing,
    Node,
    Scalar,
    Sequence,
    entries,
    flattened,
    is_known,
    plain,
    string,
    text_of,
    to_data,
    to_value,
)
from cilint.gitlab.reading import Reading, name_span
from cilint.gitlab.scalars import ruby_text
from cilint.ir.patterns import found_in
from cilint.ir.pipeline import Parameter, Setting, Unread
from cilint.ir.problems import Related
from cilint.ir.references import Kind, Reference
from cilint.ir.source import Span
from cilint.ir.symbols import Symbol, SymbolKind
from cilint.ir.text import Text
from cilint.spelling import listed

TYPES = {"string": "a string", "number": "a number", "boolean": "true or false", "array": "a list"}
MOST_PIPELINE_INPUTS = 20


class Arguments(NamedTuple):
    """What an `include` passes."""

    values: Node | None
    span: Span


class Input(NamedTuple):
    value: Node
    symbol: Symbol


def bind(reading: Reading, spec: Node, arguments: Arguments | None) -> dict[str, Input]:
    """Each input's value. With no arguments the file is the entry, and whoever starts the pipeline may set them."""
    declared = spec.get("inputs")
    keys = declared.keys if isinstance(declared, Mapping) else {}
    given = arguments.values if arguments else None
    bound = {}
    for name, declaration in entries(declared):
        key = keys[name]
        symbol = reading.define(SymbolKind.INPUT, name, name_span(key), key.entry)
        value = _value(reading, key, declaration, arguments)
        if arguments is None:
            value = _settable(reading, key, declaration, value)
        bound[name] = Input(value, symbol)
    if isinstance(given, Mapping) and is_known(declared) and not spec.get("include"):
        for name in given.values:
            if name not in keys:
                advice = f"It has {listed(keys, 'and')}." if keys else ""
                reading.misspelt(
                    "invalid-input", f"The included file has no input `{name}`.", given.keys[name], keys, advice=advice
                )
    if arguments is None and not reading.pipeline.is_fragment and len(keys) > MOST_PIPELINE_INPUTS and declared:
        reading.report(
            "size-limit", f"A pipeline may have at most {MOST_PIPELINE_INPUTS} inputs.", list(keys.values())[-1].span
        )
    return bound


def _value(reading: Reading, key: Scalar, declaration: Node, arguments: Arguments | None) -> Node:
    name = key.string
    default = declaration.values.get("default") if isinstance(declaration, Mapping) else None
    unknown = Missing(Unread("include", name, key.span, "the input has no value in sight"))
    if not _is_sound(reading, name, declaration):
        return unknown
    if default:
        default = _checked(reading, key, declaration, default, is_default=True)
    passed = arguments.values if arguments else None
    if passed and (value := passed.get(name)):
        return _checked(reading, key, declaration, value, is_default=False)
    if declaration.get("rules") or not is_known(passed) or not is_known(declaration):
        return unknown
    if default is None and arguments:
        message = f"The included file needs the input `{name}`, which has no default. Give it under `inputs`."
        reading.report("invalid-input", message, arguments.span, Related(key.span, "declared here"))
    return default or unknown


def _is_sound(reading: Reading, name: str, declaration: Node) -> bool:
    kind, pattern, options = (
        string(declaration.get("type")) or "string",
        declaration.get("regex"),
        declaration.get("options"),
    )
    if pattern and kind in TYPES and kind != "string":
        reading.report("invalid-input", f"`regex` works only on a string, and `{name}` is {TYPES[kind]}.", pattern.span)
    elif pattern and found_in(_regex(pattern), "") is None:
        reading.report("invalid-input", f"The `regex` of input `{name}` is not a valid RE2 pattern.", pattern.span)
    elif options and kind == "boolean":
        reading.report("invalid-input", f"`options` does not work on the boolean input `{name}`.", options.span)
    else:
        return kind in TYPES
    return False


def _regex(node: Node) -> str:
    return string(node) or ""


def _checked(reading: Reading, key: Scalar, declaration: Node, value: Node, is_default: bool) -> Node:
    kind = string(declaration.get("type")) or "string"
    if not is_known(value) or value.has_reference:
        return value
    if isinstance(value, Scalar) and value.value is None:
        return Scalar("", "", value.span) if kind == "string" else value
    value = _coerced(value, kind)
    options = [to_data(option) for option in flattened(declaration.get("options"))]
    chosen = value.items if isinstance(value, Sequence) else [value]
    pattern = declaration.get("regex")
    if _type_of(value) != kind:
        fault = f"must be {TYPES[kind]}"
    elif options and any(
        is_known(each) and to_data(each) not in options and (string(each) or "") not in map(str, options)
        for each in chosen
    ):
        fault = f"must be one of {listed(options)}"
    elif pattern and not found_in(_regex(pattern), string(value) or ""):
        fault = f"must match `{_regex(pattern)}`"
    else:
        return value
    subject = "The default of input" if is_default else "Input"
    reading.report(
        "invalid-input", f"{subject} `{key.string}` {fault}.", value.span, Related(key.span, "declared here")
    )
    return Missing(Unread("syntax", key.string, value.span, "the input's value is not valid"))


def _type_of(value: Node) -> str:
    if isinstance(value, Scalar):
        return "boolean" if isinstance(value.value, bool) else "string" if isinstance(value.value, str) else "number"
    return "array" if isinstance(value, Sequence) else "mapping"


def _coerced(value: Node, kind: str) -> Node:
    """GitLab makes a string of anything, and reads a string as JSON for the other types."""
    if _type_of(value) == kind:
        return value
    import json

    if kind == "string":
        return _from_data(value.string if isinstance(value, Scalar) else json.dumps(to_data(value)), value.span)
    try:
        return _from_data(json.loads(value.string), value.span) if isinstance(value, Scalar) else value
    except (ValueError, RecursionError):
        return value


def _from_data(data: Any, span: Span) -> Node:
    if isinstance(data, list):
        return Sequence([_from_data(item, span) for item in data], span)
    if isinstance(data, dict):
        keys = {key: Scalar(key, key, span, text=Text.of(key, span)) for key in data}
        return Mapping({key: _from_data(item, span) for key, item in data.items()}, keys, span)
    return Interpolated(data, span, Text.of(ruby_text(data), span), True)


def _settable(reading: Reading, key: Scalar, declaration: Node, default: Node) -> Node:
    name, kind = key.string, string(declaration.get("type")) or "string"
    if kind == "array":  # a parameter cannot be a list, so only the default is read
        reading.pipeline.settings += (Setting(f"spec:inputs:{name}", to_value(default), key.entry),)
        return default
    options = tuple(string(option) or "" for option in flattened(declaration.get("options")))
    reading.pipeline.parameters[name] = Parameter(
        name,
        name_span(key),
        "boolean" if kind == "boolean" else "choice" if options else "string",
        text_of(default) if is_known(default) else None,
        ("true", "false") if kind == "boolean" else options or None,
        string(declaration.get("description")) or "",
    )
    hole = Text.hole(Reference(Kind.PARAMETER, name), key.span)
    known = is_known(default) and not reading.pipeline.is_fragment
    return Interpolated(plain(default) if known else hole.shown, default.span, hole, known)
