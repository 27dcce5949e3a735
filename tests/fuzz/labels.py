"""Fuzzes the label parser: `python -m tests.fuzz.labels [SECONDS] [SEED]`.

Generated formulas must keep their truth tables, and arbitrary text must be accepted exactly when a second recogniser,
which rewrites Jenkins' grammar rule by rule, accepts it. Whatever is read must survive being shown and read again.
"""

import random
import re
import sys
import time
from pathlib import Path

from cilint.ir.conditions import TRUE, Opaque, atoms, constant, rewrite
from cilint.ir.labels import label_fault, parse_label, show_label
from cilint.ir.source import Source
from cilint.ir.text import Text

NAMES = ("gpu", "gfx90a", "mi300-8", "a.b", "x_1", "née", "two words", "a&b", 'q"r', "back\\slash", "-", "a,b")
PIECES = (
    "a",
    "gpu",
    "-",
    ">",
    "<",
    "->",
    "<->",
    "&",
    "&&",
    "|",
    "||",
    "!",
    "(",
    ")",
    " ",
    "\t",
    '"',
    "'",
    "\\",
    "é",
    "n",
)
# Loosest first. Each has what it means, and the level that its left and right operands must have.
OPERATORS = {
    "<->": (lambda a, b: a == b, 0, 1),
    "->": (lambda a, b: not a or b, 2, 2),
    "||": (lambda a, b: a or b, 2, 3),
    "&&": (lambda a, b: a and b, 3, 4),
}
ATOM = r"""(?:[^&|!<>() \t"'-]|-(?!>))+|"(?:\\[btnfr"'\\]|[^\\"\r\n])*\""""


def text_of(string):
    source = Source(Path("label"), string)
    return Text.of(string, source.span(0, len(source.text)))


def holds(label, machine):
    return rewrite(label, lambda atom: constant(atom.name.shown in machine)) is TRUE


def formula(rng, depth, level=0):
    """Its text, and a function that evaluates it on a set of labels."""
    if depth == 0 or rng.random() < 0.2:
        name = rng.choice(NAMES)
        bare = re.fullmatch(r"[\w.,-]+", name) and rng.random() < 0.8
        return name if bare else '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"', lambda machine: name in machine
    if rng.random() < 0.2:
        inner, value = formula(rng, depth - 1, 5)
        return f"(!{inner})" if level > 4 else f"!{inner}", lambda machine: not value(machine)
    operator = rng.choice(list(OPERATORS))
    meaning, left_level, right_level = OPERATORS[operator]
    (left, one), (right, other) = formula(rng, depth - 1, left_level), formula(rng, depth - 1, right_level)
    space = rng.choice(("", " ", " \t"))
    text = f"{left}{space}{operator}{space}{right}"
    needs_parentheses = list(OPERATORS).index(operator) < level
    return f"({text})" if needs_parentheses or rng.random() < 0.1 else text, lambda m: meaning(one(m), other(m))


def is_grammatical(expression):
    tokens = re.sub(rf"(?s)({ATOM})|<->|->|&&|\|\||.", lambda found: "a" if found[1] else f"{found[0]} ", expression)
    tokens = re.sub(r"[ \t]+", " ", tokens.replace("a", "a ")).lstrip()
    either = r"(?:! )?a (?:(?:&&|\|\|) (?:! )?a )*"
    implication = rf"{either}(?:-> {either})?"
    flat = rf"{implication}(?:<-> {implication})*"
    while (shorter := re.sub(rf"\( {flat}\) ", "a ", tokens)) != tokens:
        tokens = shorter
    return bool(re.fullmatch(flat, tokens))


def check_round_trip(label, rng):
    again = parse_label(text_of(show_label(label)))
    names = [atom.name.shown for atom in atoms(label)]
    for _ in range(6):
        machine = {name for name in names if rng.random() < 0.5}
        assert holds(again, machine) == holds(label, machine), show_label(label)


def check_formula(rng):
    written, value = formula(rng, rng.randint(0, 3))
    text = text_of(f"({written})")  # or Jenkins would strip the quotes of a first and a last name
    label = parse_label(text)
    assert label_fault(text) is None, written
    for _ in range(6):
        machine = {name for name in NAMES if rng.random() < 0.5}
        assert holds(label, machine) == value(machine), written
    check_round_trip(label, rng)


def check_noise(rng):
    written = "".join(rng.choices(PIECES, k=rng.randint(1, 9)))
    label, fault = parse_label(text_of(written)), label_fault(text_of(written))
    trimmed = written.strip()
    if trimmed and not (trimmed[0] == trimmed[-1] and trimmed[0] in "\"'"):
        assert (fault is None) == is_grammatical(trimmed), written
    assert fault is None or 0 <= fault.span.start <= fault.span.end <= len(written), written
    if not any(isinstance(atom, Opaque) for atom in atoms(label)):
        check_round_trip(label, rng)


def main(seconds=1200, seed=0):
    rng, deadline, rounds, failures = random.Random(seed), time.monotonic() + seconds, 0, 0
    while time.monotonic() < deadline and failures < 20:
        rounds += 1
        for check in (check_formula, check_noise):
            try:
                check(rng)
            except AssertionError as error:
                failures += 1
                print(f"{check.__name__}: {error.args[0]!r}", flush=True)
    print(f"{2 * rounds} inputs, {failures} failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
