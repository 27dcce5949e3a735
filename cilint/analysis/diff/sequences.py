"""Compares lists of lines, each of which is there only in some scenarios."""

import heapq
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product
from math import prod

from cilint.analysis.outline import Line
from cilint.ir.conditions import FALSE, TRUE, Condition, Equals, all_of, any_of, atoms, negate
from cilint.ir.scenario import base_of, value_of
from cilint.ir.solver import Solver
from cilint.ir.steps import Dialect, Shell
from cilint.ir.text import MOST_ALTERNATIVES, Choice, Hole, Literal, Text

MOST_ALIGNMENTS = 2000  # pairs of positions tried; past that, lines that only changed places count as changed
_HOLE = "\0"
# Whether a script's layout can matter: a here-document, or a line that ends inside quotes.
_BALANCED = r"""(?:[^'"\\]|\\.?|'[^']*'|"(?:[^"\\]|\\.)*")*+"""

Edits = list[tuple[Condition, list[Line], list[Line]]]  # when, the lines removed, and the lines added


class Lines:
    """Decides when lines are the same."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self._keys: dict[Line, Hashable] = {}
        self._labels: dict[Condition, Condition] = {}
        self._labels_by_names: dict[frozenset[Condition], list[Condition]] = {}
        self._label_solver = Solver()

    def key(self, line: Line) -> Hashable:
        if line.label is not None:
            return self._label(line.label)
        if not isinstance(step := line.step, Shell):
            return line.verb, line.text.key
        if line not in self._keys:
            options = (step.errexit, step.pipefail, step.login, step.checks_each_item, step.status_ignored)
            self._keys[line] = line.verb, options, _script_key(line.text, step.dialect)
        return self._keys[line]

    def _label(self, label: Condition) -> Condition:
        """The first label met that admits the same machines."""
        if label not in self._labels:
            solver = self._label_solver
            known = self._labels_by_names.setdefault(frozenset(atoms(solver.simplify(label))), [])
            self._labels[label] = next((other for other in known if solver.equivalent(label, other)), label)
            known.append(self._labels[label])
        return self._labels[label]

    def are_identical(self, old: list[Line], new: list[Line]) -> bool:
        return len(old) == len(new) and all(map(self._is_identical, old, new))

    def _is_identical(self, old: Line, new: Line) -> bool:
        return old.condition == new.condition and self.key(old) == self.key(new)

    def same(self, old: Line, new: Line) -> Condition:
        """When two lines come to the same, given the choices of the parameters in them."""
        if self.key(old) == self.key(new):
            return TRUE
        if old.verb != new.verb or old.label is not None:
            return FALSE
        domain = self.solver.world.domain
        references = dict.fromkeys(base_of(hole.reference) for line in (old, new) for hole in line.text.holes())
        domains = {reference: values for reference in references if (values := domain(reference))}
        if not domains or prod(map(len, domains.values())) > MOST_ALTERNATIVES:
            return FALSE

        def filled(line: Line, values: dict[Hashable, str]) -> Hashable:
            pieces = list(line.text.pieces)
            for index, piece in enumerate(pieces):
                if isinstance(piece, Hole) and (base := base_of(piece.reference)) in values:
                    value = value_of(piece.reference, values[base])
                    pieces[index] = Literal(value, piece.span) if isinstance(value, str) else piece
            return self.key(replace(line, text=Text(pieces, line.span)))

        cases: Iterator[dict[Hashable, str]] = (
            dict(zip(domains, each, strict=True)) for each in product(*domains.values())
        )
        return any_of(
            *(
                all_of(*(Equals(name, case[name]) for name in domains))
                for case in cases
                if filled(old, case) == filled(new, case)
            )
        )

    def replacements(self, old: list[Line], new: list[Line], given: Condition) -> Edits:
        """The differences between two lists in each of which at most one line applies."""
        old, new = without_choices(old), without_choices(new)
        edits: Edits = [(all_of(a.condition, b.condition, negate(self.same(a, b))), [a], [b]) for a in old for b in new]
        none_old, none_new = (negate(any_of(*(line.condition for line in lines))) for lines in (old, new))
        edits += [(all_of(line.condition, none_new), [line], []) for line in old]
        edits += [(all_of(line.condition, none_old), [], [line]) for line in new]
        return [edit for edit in edits if self.solver.possible(all_of(given, edit[0]))]

    def edits(self, old: list[Line], new: list[Line], given: Condition) -> Edits:
        """The differences between two sequences. There are none exactly if they are the same wherever `given` holds."""
        old, new = (
            [line for line in without_choices(lines) if self.solver.possible(all_of(given, line.condition))]
            for lines in (old, new)
        )
        differ = self._differ(old, new, given)
        if not self.solver.possible(all_of(given, differ)):
            return []
        edits: Edits = []
        for hunk in self._hunks(old, new):
            start = len(edits)
            for when, line, is_added in hunk:
                when = all_of(when, differ)
                if not self.solver.possible(shown := all_of(given, when)):
                    continue
                edit = next(
                    (each for each in edits[start:] if self.solver.equivalent(all_of(given, each[0]), shown)), None
                )
                if edit is None:
                    edits.append(edit := (when, [], []))
                (edit[2] if is_added else edit[1]).append(line)
        return edits

    def _hunks(self, old: list[Line], new: list[Line]) -> Iterator[list[tuple[Condition, Line, bool]]]:
        """Runs of lines that are on one side only in some scenario: when, the line, and whether it is new."""
        hunk: list[tuple[Condition, Line, bool]] = []
        matcher = SequenceMatcher(None, list(map(self.key, old)), list(map(self.key, new)), autojunk=False)
        for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            before, after = old[old_start:old_end], new[new_start:new_end]
            if kind != "equal":
                hunk += [(line.condition, line, False) for line in before] + [
                    (line.condition, line, True) for line in after
                ]
                continue
            for a, b in zip(before, after, strict=True):
                if a.condition != b.condition:
                    hunk += [
                        (all_of(a.condition, negate(b.condition)), a, False),
                        (all_of(b.condition, negate(a.condition)), b, True),
                    ]
                elif hunk:
                    yield hunk
                    hunk = []
        yield hunk

    def _differ(self, old: list[Line], new: list[Line], given: Condition) -> Condition:
        """When the lines that apply are not the same sequence. Both lists are walked for all scenarios at once."""
        while old and new and self._is_identical(old[-1], new[-1]):
            old, new = old[:-1], new[:-1]
        start = next(
            (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if not self._is_identical(a, b)),
            min(len(old), len(new)),
        )
        reached: dict[tuple[int, int], Condition] = {(start, start): TRUE}
        pending = [(start, start)]
        mismatches: list[Condition] = []
        for _ in range(MOST_ALIGNMENTS):
            if not pending:
                return any_of(*mismatches)
            i, j = heapq.heappop(pending)
            here = reached.pop((i, j))
            if (i, j) == (len(old), len(new)) or not self.solver.possible(all_of(given, here)):
                continue
            # The end of a list is a line that always applies and is like no other.
            has_old, has_new = (lines[n].condition if n < len(lines) else TRUE for lines, n in ((old, i), (new, j)))
            same = self.same(old[i], new[j]) if i < len(old) and j < len(new) else FALSE
            mismatches.append(all_of(here, has_old, has_new, negate(same)))
            moves = {
                (i + 1, j): negate(has_old),
                (i, j + 1): all_of(has_old, negate(has_new)),
                (i + 1, j + 1): all_of(has_old, has_new, same),
            }
            for position, when in moves.items():
                if when is not FALSE:
                    if position not in reached:
                        heapq.heappush(pending, position)
                    reached[position] = any_of(reached.get(position, FALSE), all_of(here, when))
        return TRUE


def without_choices(lines: list[Line]) -> list[Line]:
    """A line for each text that a line can come to. One with too many stays whole, and is compared as it is written."""
    found = []
    for line in lines:
        if 1 < _ways(line.text) <= MOST_ALTERNATIVES:
            found += [
                replace(line, text=text, condition=all_of(line.condition, when))
                for when, text in line.text.alternatives()
            ]
        else:
            found.append(line)
    return found


def _ways(text: Text) -> int:
    ways = 1
    for piece in text.pieces:
        if isinstance(piece, Choice) and ways <= MOST_ALTERNATIVES:
            ways *= _ways(piece.then) + _ways(piece.otherwise)
    return ways


def _script_key(text: Text, dialect: Dialect) -> Hashable:
    """Leaves out indentation, blank lines and comment lines where the shell does too."""
    script = "".join(part if isinstance(part, str) else _HOLE for part in text.key)
    holes = tuple(part for part in text.key if not isinstance(part, str))
    if dialect is Dialect.OTHER or "<<" in script:
        return script, holes
    kept: list[str] = []
    for number, row in enumerate(script.split("\n")):
        is_continued = bool(kept) and kept[-1].endswith("\\")
        # A shebang and a scheduler's directive, such as `#SBATCH`, are more than comments.
        is_comment = re.match(r"\s*#(?![!$]|[A-Z]{2})", row) and _HOLE not in row and dialect is not Dialect.BATCH
        if is_continued or (row.strip() and not is_comment) or (not number and row.startswith("#!")):
            if not re.fullmatch(_BALANCED, row):
                return script, holes
            tidy = row.lstrip() if row.rstrip().endswith("\\") else row.strip()
            kept.append(" " + tidy if is_continued and row[:1].isspace() and kept[-1][-2:-1].strip() else tidy)
    return "\n".join(kept), holes
