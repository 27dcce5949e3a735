"""The texts that a shell step can come to."""

from cilint.ir import steps as ir
from cilint.ir.conditions import Condition, negate
from cilint.ir.source import Span
from cilint.ir.text import Choice, Literal, Piece, Text

MOST_VARIANTS = 6  # of a step whose text depends on conditions


def variants(step: ir.Shell) -> list[Text]:
    """Enough texts to show each arm of each choice once, rather than every combination."""
    text = _joined(step)
    if Choice not in map(type, text.pieces):
        return [text]
    found: list[Text] = []
    shown: set[int] = set()
    while len(found) < MOST_VARIANTS:
        pieces: list[Piece] = []
        is_last = _choose(text, {}, shown, pieces)
        found.append(Text(pieces, text.span))
        if is_last:
            break
    return found


def _choose(text: Text, taken: dict[Condition, bool], shown: set[int], pieces: list[Piece]) -> bool:
    """Adds one variant's pieces, and says whether every arm in the text has now been shown."""
    is_complete = True
    for piece in text.pieces:
        if not isinstance(piece, Choice):
            pieces.append(piece)
            continue
        if piece.condition not in taken:
            taken[piece.condition] = id(piece.then) not in shown
            taken[negate(piece.condition)] = not taken[piece.condition]
        arm = piece.then if taken[piece.condition] else piece.otherwise
        if _choose(arm, taken, shown, pieces):
            shown.add(id(arm))
        is_complete &= id(piece.then) in shown and id(piece.otherwise) in shown
    return is_complete


def _joined(step: ir.Shell) -> Text:
    """The items as the one script that they make, with as much of the runner's own code as bears on statuses."""
    if len(step.items) == 1:
        return step.items[0]
    pieces: list[Piece] = []
    for before, item in zip((None, *step.items), step.items, strict=False):
        if before:
            joint = "\n"
            if step.checks_each_item:
                joint += "(exit $?) || exit\n" if step.dialect is ir.Dialect.BASH else "if (!$?) { exit 1 }\n"
            elif "$?" in item.shown or "PIPESTATUS" in item.shown:
                joint += ":\n"  # the runner echoes each item, which resets both
            source, _, end = before.span
            pieces.append(Literal(joint, Span(source, end, end)))
        pieces += item.pieces
    return Text(pieces, step.span)
