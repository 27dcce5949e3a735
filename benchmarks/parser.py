"""Compares cilint's Groovy parser with tree-sitter-groovy on a folder of real files.

    python -m benchmarks.parser FOLDER

Needs `groovy`, which decides what is valid and which calls each file makes.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import tree_sitter
import tree_sitter_groovy

from tests.support.groovy_facts import ask_groovy, disagreement, jenkins_files, parse_text

BASELINE = tree_sitter.Parser(tree_sitter.Language(tree_sitter_groovy.language()))
ROUNDS = 5


def baseline_calls(tree: tree_sitter.Tree) -> set[tuple[str, int]]:
    """The name and line of each call, with or without parentheses."""
    found, pending = set(), [tree.root_node]
    while pending:
        node = pending.pop()
        pending += node.children
        if node.type in ("method_invocation", "juxt_function_call") and (name := node.child_by_field_name("name")):
            found.add(((name.text or b"").decode().rpartition(".")[2], name.end_point.row + 1))
    return found


def seconds(parse, inputs) -> float:
    """The least CPU time of several rounds."""
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        for each in inputs:
            parse(each)
        times.append(time.process_time() - started)
    return min(times)


def main(folder: str) -> None:
    rows = [row for row in ask_groovy(jenkins_files(Path(folder))) if row["ok"]]
    saved = [Path(row["path"]).read_bytes() for row in rows]
    texts = [data.decode(errors="replace") for data in saved]
    ours: Counter[str] = Counter()
    baseline: Counter[str] = Counter()
    for row, data, text in zip(rows, saved, texts, strict=True):
        ours.update(clean=not parse_text(text).errors, right=not disagreement(row))
        tree = BASELINE.parse(data)
        finds_all = {(name, line) for name, line, _ in row["calls"]} <= baseline_calls(tree)
        baseline.update(clean=not tree.root_node.has_error, right=not tree.root_node.has_error and finds_all)
    lines = sum(text.count("\n") for text in texts)
    print(f"{len(rows)} files that Groovy accepts, {lines:,} lines\n")
    print("| Parser | Files with no error | And with every call | CPU time for 2,000 lines |\n|---|---|---|---|")
    for name, counts, time_taken in (
        ("cilint", ours, seconds(parse_text, texts)),
        ("tree-sitter-groovy", baseline, seconds(BASELINE.parse, saved)),
    ):
        print(f"| {name} | {counts['clean']} | {counts['right']} | {time_taken / lines * 2_000_000:.0f} ms |")


if __name__ == "__main__":
    main(*sys.argv[1:])
