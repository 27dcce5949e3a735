"""The YAML text."""

import io
import re

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from cilint.migrations.to_gitlab.layout.tags import Commented
from cilint.migrations.to_gitlab.script.code import Item, comment_lines

LONGEST_FLOW_LIST = 80
_KEY_ORDER = (
    *("extends", "stage", "needs", "dependencies", "rules", "when", "allow_failure", "parallel", "tags", "image"),
    *("services", "resource_group", "environment", "timeout", "retry", "inherit", "variables", "trigger"),
    *("before_script", "script", "after_script", "artifacts"),
)
_FLOW_LISTS = ("tags", "options", "entrypoint", "dependencies", "needs", "when", "exclude")
# What Psych, GitLab's parser, or another could take for a boolean, null, number, date or symbol.
_RETYPED = re.compile(r"(?i)(y|n|yes|no|on|off|true|false|null|~|=|<<|[-+]?\.(inf|nan)|:.*|[-+.]?\d[\w.,:+ -]*)?\Z")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def _scalar(text: str) -> object:
    is_retyped = _RETYPED.match(text) and not re.fullmatch(r"\d+[hms]", text)
    return DoubleQuotedScalarString(text) if is_retyped or "\n" in text or _UNPRINTABLE.search(text) else str(text)


def _command(item: Item, blocks: list[str]) -> object:
    """ruamel.yaml is slow on long scalars, so it is given the number of a block in place of its text."""
    text = "\n".join(item.lines)
    needs_quotes = re.search(r"""^[-?:,\[\]{}#&*!|>'"%@`]|: | #|:$|\t""", text)
    if _UNPRINTABLE.search(text) or text[0].isspace() or not ("\n" in text or (needs_quotes and "'" in text)):
        return _scalar(text)
    blocks.append(text)
    return LiteralScalarString(f"{len(blocks) - 1}\n")


def _script(items: tuple[Item, ...], depth: int, blocks: list[str]) -> CommentedSeq:
    sequence = CommentedSeq()
    pending: list[str] = []
    for item in items:
        pending += comment_lines(item.comment)
        if item.lines:
            sequence.append(_command(item, blocks))
            _comment_before(sequence, len(sequence) - 1, pending, depth)
            pending = []
    if pending:  # ruamel.yaml cannot end a list with a comment, so it joins the last command
        last = [item for item in items if item.lines][-1]
        sequence[-1] = _command(Item((*last.lines, *(f"# {line}".rstrip() for line in pending))), blocks)
    return sequence


def _comment_before(node: CommentedMap | CommentedSeq, key: object, lines: list[str], depth: int) -> None:
    if lines:
        node.yaml_set_comment_before_after_key(key, before="\n".join(line or " " for line in lines), indent=2 * depth)


def _node(value: object, depth: int, blocks: list[str], flows: bool = False) -> object:
    if isinstance(value, Commented):
        return _scalar(value.text)
    if isinstance(value, tuple):
        return _script(value, depth, blocks)
    if isinstance(value, str):
        return _scalar(value)
    if not isinstance(value, dict | list):
        return value
    node = CommentedMap() if isinstance(value, dict) else CommentedSeq([None] * len(value))
    is_bare = True
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        key = _scalar(key) if isinstance(key, str) else key
        node[key] = _node(
            item, depth + 1, blocks, flows=key in _FLOW_LISTS or key == "matrix" or (flows and key != "job")
        )
        if isinstance(item, Commented) and item.comment:
            node.yaml_add_eol_comment(" ".join(comment_lines(item.comment)), key, column=0)
        is_bare = is_bare and (isinstance(item, str) or (isinstance(item, Commented) and not item.comment))
    if (
        isinstance(node, CommentedSeq)
        and flows
        and is_bare
        and sum(len(item) + 2 for item in node) <= LONGEST_FLOW_LIST
    ):
        node[:] = [DoubleQuotedScalarString(item) if re.search(r"[^\w ./*$-]|^[*-]", item) else item for item in node]
        node.fa.set_flow_style()
    return node


def in_order(keywords: dict[str, object]) -> dict[str, object]:
    return {key: keywords[key] for key in _KEY_ORDER if key in keywords and keywords[key] != {}}


def write(heading: str, sections: list[tuple[str, object, str]]) -> str:
    """Each section is a top-level key, its value and the comment above it."""
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 1 << 30
    texts = ["".join(f"# {line}".rstrip() + "\n" for line in comment_lines(heading))] if heading else []
    blocks: list[str] = []
    for key, value, comment in sections:
        stream = io.StringIO()
        stream.writelines(f"# {line}".rstrip() + "\n" for line in comment_lines(comment))
        yaml.dump(_node({key: value}, 0, blocks), stream)
        texts.append(stream.getvalue().removesuffix("...\n"))
    return re.sub(
        r"(?m)^( +)(\d+)$", lambda found: re.sub(r"(?m)^(?=.)", found[1], blocks[int(found[2])]), "\n".join(texts)
    )
