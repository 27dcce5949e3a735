"""Checks the tree against the table of keywords. A node that many jobs share is checked once."""

from functools import cache

from cilint.gitlab import keywords
from cilint.gitlab.edits import is_in_flow, quoting
from cilint.gitlab.formats import NODE_FORMS, STRING_FORMS
from cilint.gitlab.nodes import (
    Interpolated,
    Mapping,
    Node,
    ReferenceTag,
    Scalar,
    Sequence,
    flattened,
    is_known,
)
from cilint.gitlab.reading import Reading, name_span, renaming
from cilint.gitlab.shapes import TYPE_NAMES, Shape, mapping
from cilint.ir.problems import Edit, Fix, Related
from cilint.spelling import listed, near_miss

_HEADER = mapping({"spec": keywords.SPEC})
_TYPES = {str: "string", int: "integer", float: "float", bool: "boolean", type(None): "null"}
_REMOVED = {
    "type": "Use `stage`.",
    "types": "Use `stages`.",
    "cobertura": "Use `coverage_report` with `coverage_format: cobertura`.",
    "license_management": "Use `license_scanning`.",
    "with": "Use `inputs`.",
    "<<": "`<<` merges only a mapping, an alias of one, or a list of those.",
}


def type_of(node: Node) -> str:
    if isinstance(node, Scalar):
        return _TYPES.get(type(node.value), "string")
    return "list" if isinstance(node, Sequence) else "mapping"


@cache
def _homes() -> dict[str, str]:
    """For each keyword, the first place where it is allowed."""
    found: dict[str, str] = {}
    pending = [("in a job", "", keywords.JOB), ("at the top level", "", keywords.ROOT)]
    for place, path, shape in pending:
        for name, inner in shape.keywords().items():
            found.setdefault(name, place)
            pending.append((f"under `{path}{name}`", f"{path}{name}:", inner.each or inner))
    return found


class Validator:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.done: set[tuple[Node, Shape]] = set()

    def header(self, node: Node) -> None:
        self.check(node, _HEADER, "", True)

    def includes(self, node: Node) -> None:
        self.check(node, keywords.INCLUDE, "include", True)

    def check(self, node: Node, shape: Shape, path: str, whole: bool) -> None:
        """`whole` is false if keys out of sight may be merged into a mapping here."""
        if (node, shape) in self.done or not is_known(node) or isinstance(node, ReferenceTag):
            return
        self.done.add((node, shape))
        kind = type_of(node)
        if kind not in shape.types:
            self.wrong_type(node, shape, path)
        elif isinstance(node, Scalar):
            self.scalar(node, shape, path)
        else:
            if isinstance(node, Mapping):
                self.mapping(node, shape, path, whole and not node.unread)
            elif isinstance(node, Sequence):
                self.sequence(node, shape, path)
            if (
                shape.form in NODE_FORMS
                and (whole or shape.form != "offer")
                and (fault := NODE_FORMS[shape.form](node))
            ):
                self.refuse(path, fault[1], fault[0])

    def refuse(self, path: str, fault: str, node: Node, fix: Fix | None = None, rule: str = "invalid-value") -> None:
        source, start, end = node.span
        line_end = source.text.find("\n", start, end)
        span = node.span if line_end < 0 else source.span(start, line_end)
        self.reading.report(rule, f"{f'`{path}`' if path else 'This'} {fault}.", span, fix=fix)

    def wrong_type(self, node: Node, shape: Shape, path: str) -> None:
        kind, fix = type_of(node), None
        wanted = [
            TYPE_NAMES[each] for each in dict.fromkeys(shape.types) if each != "integer" or "float" not in shape.types
        ]
        fault = f"must be {' or '.join(wanted)}, not {TYPE_NAMES.get(kind, 'empty')}"
        if isinstance(node, Mapping) and shape.form == "command":
            fault = (
                "has a command that YAML reads as a mapping, because of a `: ` in it. Put the whole command in quotes"
            )
            fix = quoting(node, safe=True)
        elif isinstance(node, Scalar) and kind != "null" and not isinstance(node, Interpolated):
            if "string" in shape.types and not shape.choices:
                fault = f"must be a string, and YAML reads `{node.written}` as {TYPE_NAMES[kind]}. Put it in quotes"
                fix = quoting(node, safe=True)
            elif "boolean" in shape.types and node.string in ("true", "false"):
                fix = Fix("Remove the quotes", (Edit(node.span, node.string),), safe=True)
            elif shape.item and kind in shape.item.types and _fits_in_brackets(node):
                fix = Fix("Make it a list", (Edit(node.span, f"[{node.span.text}]"),), safe=True)
            if kind == "string" and node.string.startswith("$"):
                fault += "; variables are not expanded here"
        self.refuse(path, fault, node, fix)

    def scalar(self, node: Scalar, shape: Shape, path: str) -> None:
        value = node.value
        if not isinstance(value, str):
            if shape.bounds and isinstance(value, int) and not shape.bounds[0] <= value <= shape.bounds[1]:
                self.refuse(path, "must be from {} to {}".format(*shape.bounds), node)
        elif shape.choices and value not in shape.choices:
            advice = f"It must be {listed(shape.choices)}."
            if value == "never" and path == "when":
                advice = "That works only in `rules`; to turn a job off, start its name with a dot."
            self.reading.misspelt("invalid-value", f"`{path}` cannot be `{value}`.", node, shape.choices, advice=advice)
        elif shape.filled and not value.strip():
            self.refuse(path, "cannot be empty", node)
        elif shape.most and len(value) > shape.most:
            self.refuse(path, f"is past GitLab's limit of {shape.most} characters", node, rule="size-limit")
        elif shape.form in STRING_FORMS and (fault := STRING_FORMS[shape.form](value)):
            self.refuse(path, fault, node)

    def sequence(self, node: Sequence, shape: Shape, path: str) -> None:
        items = flattened(node) if shape.nesting > 1 else node.items
        if shape.filled and not node.items:
            self.refuse(path, "cannot be empty", node)
        if shape.most and len(items) > shape.most:
            self.refuse(path, f"is past GitLab's limit of {shape.most} entries", items[shape.most], rule="size-limit")
        if 1 < shape.nesting < node.depth and _list_depth(node) > shape.nesting:
            self.refuse(
                path, f"has lists nested deeper than GitLab's limit of {shape.nesting}", node, rule="size-limit"
            )
        for item in items if shape.item else ():
            assert shape.item
            if isinstance(item, Scalar) and item.value is None and shape.item.types != Shape.types:
                self.refuse(path, "has an empty item", item if item.written else node)
            elif type_of(item) != "null":
                self.check(item, shape.item, path, True)

    def mapping(self, node: Mapping, shape: Shape, path: str, whole: bool) -> None:
        if shape.filled and not node.values and whole:
            self.refuse(path, "cannot be empty", node)
        if shape.most and shape.each and len(node.values) > shape.most:
            self.refuse(path, f"is past GitLab's limit of {shape.most} entries", node, rule="size-limit")
        for name, value in node.values.items():
            inner = shape.keys.get(name) if shape.keys else shape.each
            if inner is None and shape.keys:
                self.unknown_key(node, name, shape, path)
            elif inner and (value, inner) not in self.done and node.get(name):
                self.check(value, inner, f"{path}:{name}" if path else name, whole)
        if shape.exclusive or shape.required or shape.implies:
            self.combinations(node, shape, path, whole and all(name in (shape.keys or {}) for name in node.values))

    def combinations(self, node: Mapping, shape: Shape, path: str, whole: bool) -> None:
        for group in shape.exclusive:
            keys = [node.keys[name] for name in node.values if name in group and node.get(name)]
            if len(keys) > 1:
                message = f"`{keys[1].string}` cannot be used together with `{keys[0].string}`."
                self.reading.report("invalid-key", message, keys[1].span, Related(keys[0].span, "the other key"))
        for wanted in shape.required if whole else ():
            if not any(map(node.get, wanted.split("|"))):
                self.refuse(path, f"needs {listed(wanted.split('|'))}", node, rule="missing-key")
        for name, other in shape.implies if whole else ():
            if node.get(name) and not node.get(other):
                self.refuse(f"{path}:{name}", f"needs `{other}` beside it", node.keys[name], rule="missing-key")

    def unknown_key(self, node: Mapping, name: str, shape: Shape, path: str) -> None:
        key, allowed = node.keys[name], [each for each in shape.keys or () if each not in node.values]
        place = f"under `{path}`" if path else "in a trigger job" if shape is keywords.TRIGGER_JOB else "here"
        if not is_known(key):
            return
        if name in _REMOVED and not (name == "type" and path):
            self.reading.report("invalid-key", f"GitLab does not allow `{name}` {place}. {_REMOVED[name]}", key.span)
        elif near_miss(name, shape.keys or ()) and name not in _homes():
            self.reading.misspelt("invalid-key", f"`{name}` is not a keyword.", key, allowed)
        elif name in _homes():
            advice = (
                f"It belongs {_homes()[name]}." if shape is not keywords.TRIGGER_JOB else "Such a job runs no script."
            )
            self.reading.misspelt(
                "invalid-key", f"GitLab does not allow `{name}` {place}.", key, allowed, advice=advice
            )
        elif len(name) > 2 and (full := next((each for each in allowed if each.startswith(name)), None)):
            self.reading.report(
                "invalid-key", f"`{name}` is not a keyword. Did you mean `{full}`?", key.span, fix=renaming(key, full)
            )
        elif not name.isidentifier() or not name.islower():
            self.reading.report("invalid-key", f"`{name}` is not a keyword. Check its indentation.", name_span(key))
        else:
            message = (
                f"`{name}` is not a keyword that cilint knows {place}. Unless it is a new one, GitLab refuses the file."
            )
            self.reading.report("unknown-key", message, name_span(key))


def _list_depth(node: Node) -> int:
    if not isinstance(node, Sequence):
        return 0
    return 1 + max((_list_depth(item) for item in set(node.items) if item.depth), default=0)


def _fits_in_brackets(node: Scalar) -> bool:
    text = node.span.text
    return "\n" not in text and not is_in_flow(node.span) and bool(node.style or not set(text) & set(",[]{}:? "))
