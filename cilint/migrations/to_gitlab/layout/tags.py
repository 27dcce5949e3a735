"""Labels as tags."""

import re
from dataclasses import replace
from typing import NamedTuple

from cilint.ir.conditions import Equals, HasLabel, Opaque, all_of, atoms, conjuncts, negate
from cilint.ir.describe import quote_code
from cilint.ir.labels import parse_label, show_label
from cilint.ir.placement import Placement
from cilint.ir.references import Kind
from cilint.ir.text import Hole, Literal, Text
from cilint.migrations.carried import LABEL_COMMENT, derived_tag
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.names import Names
from cilint.migrations.to_gitlab.script.values import Values, joined, merged
from cilint.migrations.to_gitlab.survey import references


class Commented(NamedTuple):
    """A scalar with a comment at the end of its line."""

    text: str
    comment: str = ""


def alternatives(placement: Placement, names: Names) -> list[Placement]:
    """A variable gives one tag, so a parameter that can hold an expression needs a placement for each of its values."""
    written = placement.written
    hole = (
        next((hole for hole in written.holes() if hole.reference.name in names.parameters), None) if written else None
    )
    if written is None or hole is None or hole.reference.kind is not Kind.PARAMETER or hole.reference.transforms:
        return [placement]
    parameter = names.parameters[hole.reference.name]
    default = parameter.default.literal if parameter.default else None
    known = parameter.choices or (() if default is None else (default,))
    is_plain = all(isinstance(atom, HasLabel) for atom in conjuncts(placement.label))
    if is_plain and all(re.fullmatch(r"[\w.+/-]+", value) for value in known):
        return [placement]
    found = []
    for value in known:
        pieces = (
            Literal(value, piece.span) if isinstance(piece, Hole) and piece.reference == hole.reference else piece
            for piece in written.pieces
        )
        text = Text(pieces, written.span)
        when = all_of(placement.when, Equals(hole.reference, value))
        found += alternatives(replace(placement, label=parse_label(text), when=when, written=text), names)
    if not parameter.choices:
        found.append(
            replace(placement, when=all_of(placement.when, *(negate(Equals(hole.reference, value)) for value in known)))
        )
    return found


def early_text(text: Text, values: Values) -> str | None:
    """The text as GitLab expands it before the script starts, if it can."""
    names = values.job.names
    parts = []
    for piece in merged(text):
        if isinstance(piece, Literal):
            slot = values.slot(piece)
            parts.append((slot or piece.text.replace("$", "$$"), bool(slot)))
        elif isinstance(piece, Hole) and names.is_known_early(piece.reference):
            parts.append((f"${{{names.variable(piece.reference, values.job.account, piece.span)}}}", True))
        else:
            return None
    return joined(parts)


def tags_for(
    placement: Placement, values: Values, renames: dict[str, str], meanings: dict[str, str]
) -> list[Commented]:
    """`meanings` gains the expression that each derived or renamed tag stands for."""
    tags: dict[str, Commented] = {}
    for part in conjuncts(placement.label):
        unknown = next((atom for atom in atoms(part) if isinstance(atom, Opaque)), None)
        if unknown:
            raise UntranslatableError(f"the label {quote_code(unknown.code)} is not known")
        expression = show_label(part)
        if isinstance(part, HasLabel) and part.name.shown not in renames:
            tag = Commented(_tag_name(part.name, values))
        elif any(references(part)):
            raise UntranslatableError(
                f"{quote_code(expression)} has a variable inside an OR or a NOT, and tags have neither"
            )
        else:
            derived = derived_tag(part)
            name = renames.get(expression) or renames.get(derived)
            tag = Commented(name) if name else Commented(derived, LABEL_COMMENT + expression)
            meanings[tag.text] = expression
        tags[tag.text] = tag
    return list(tags.values())


def _tag_name(name: Text, values: Values) -> str:
    if name.literal is not None and "$" in name.shown:
        return name.shown
    tag = early_text(name, values)
    if tag is None or any(
        reference.name in ("NODE_NAME", "EXECUTOR_NUMBER", "WORKSPACE") for reference in references(name)
    ):
        raise UntranslatableError(f"the label {quote_code(name.shown)} is known only at run time")
    return tag
