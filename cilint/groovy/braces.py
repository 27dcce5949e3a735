"""Finds, by indentation, where a missing brace belongs, so that the rest of the file reads as it was meant."""

from cilint.groovy.nodes import ParseError
from cilint.groovy.tokens import END, NEWLINE, Token

MAX_GUESSES = 5
_WIDEST_INDENTATION = 400


def indentation(text: str, offset: int) -> int:
    """Of the line that holds the offset."""
    start = text.rfind("\n", max(0, offset - _WIDEST_INDENTATION), offset) + 1
    line = text[start : start + min(offset - start, _WIDEST_INDENTATION)]
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


class _Layout:
    """The pairs of braces, and how far the statement that holds each token is indented."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.indents: list[int] = []
        self.pairs: list[tuple[int, int, int | None]] = []  # opener, closer, and the opener around them
        self.unclosed: list[int] = []
        self.surplus: list[int] = []
        indent = 0
        for at, (kind, start, end, _) in enumerate(tokens):
            if self.leads(at) and start < end:
                indent = indentation(text, start)
            self.indents.append(indent)
            if kind in ("{", "${"):
                self.unclosed.append(at)
            elif kind == "}" and self.unclosed:
                opener = self.unclosed.pop()
                self.pairs.append((opener, at, self.unclosed[-1] if self.unclosed else None))
            elif kind == "}":
                self.surplus.append(at)

    def leads(self, at: int) -> bool:
        return self.tokens[at - 1][0] == NEWLINE

    def lines_inside(self, opener: int, closer: int) -> list[int]:
        """The first token of each line that is directly between the two."""
        closers = {first: last for first, last, _ in self.pairs}
        found, at = [], opener + 1
        while at < closer:
            if self.leads(at):
                found.append(at)
            at = closers.get(at, at) + 1
        return found


def balance(text: str, tokens: list[Token]) -> list[ParseError]:
    """Adds or removes braces until each has a partner, and gives an error for each guess."""
    errors: list[ParseError] = []
    for _ in range(MAX_GUESSES):
        layout = _Layout(text, tokens)
        if not layout.surplus and not layout.unclosed:
            return errors
        errors.append(_open_one(layout) if layout.surplus else _close_one(layout))
    layout = _Layout(text, tokens)
    surplus = set(layout.surplus)
    end = tokens[-1]
    tokens[:] = [token for at, token in enumerate(tokens) if at not in surplus and token[0] != END]
    tokens += [("}", end[1], end[1], "}")] * len(layout.unclosed) + [end] * 3
    return errors


def _close_one(layout: _Layout) -> ParseError:
    tokens, indents = layout.tokens, layout.indents
    opener, closer = layout.unclosed[-1], len(tokens) - 3
    for first, last, outer in layout.pairs:
        is_outdented = layout.leads(last) and tokens[last][1] < tokens[last][2] and indents[last] < indents[first]
        if is_outdented and outer is not None and indents[last] <= indents[outer] and last > layout.unclosed[0]:
            opener, closer = first, last
            break
    lines = layout.lines_inside(opener, closer)
    has_indented_body = not lines or lines[0] > opener + 2 or indents[lines[0]] > indents[opener]
    before = next((at for at in lines if has_indented_body and indents[at] <= indents[opener]), closer)
    before -= layout.leads(before)
    end = tokens[before - 1][2]
    tokens.insert(before, ("}", end, end, "}"))
    return ParseError(tokens[opener][1], tokens[opener][2], "This `{` is never closed. Add the `}` that ends it.")


def _open_one(layout: _Layout) -> ParseError:
    tokens, indents = layout.tokens, layout.indents
    opener, closer = -1, layout.surplus[0]
    for first, last, _ in layout.pairs:
        is_indented = last < closer and layout.leads(last) and indents[last] > indents[first]
        if is_indented and tokens[first][1] < tokens[first][2]:
            opener, closer = first, last
            break
    lines = layout.lines_inside(opener, closer)
    heads = [index for index, at in enumerate(lines) if indents[at] <= indents[closer]]
    if heads and heads[-1] + 1 < len(lines) and tokens[(newline := lines[heads[-1] + 1] - 1) - 1][0] != "}":
        _, start, end, _ = tokens[newline - 1]
        tokens.insert(newline, ("{", end, end, "{"))
        return ParseError(start, end, "A `{` is missing after this: the `}` that lines up with it closes nothing.")
    _, start, end, _ = tokens.pop(closer)
    if layout.leads(closer) and tokens[closer][0] == NEWLINE:
        del tokens[closer]
    return ParseError(start, end, "This `}` closes nothing. Remove it, or add the `{` that it was meant for.")
