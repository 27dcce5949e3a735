"""A job's `before_script`, `script` and `after_script` as steps."""

import re
from collections.abc import Iterator
from itertools import groupby

from cilint.ir.gpus import is_device_list
from cilint.ir.placement import Placement
from cilint.ir.source import Span
from cilint.ir.steps import Dialect, Shell
from cilint.ir.text import Literal
from cilint.migrations.ledger import Subject
from cilint.migrations.to_jenkins.code import Call, Expression, Items, Lines, String, added, call, string
from cilint.migrations.to_jenkins.environment import JobEnvironment
from cilint.migrations.to_jenkins.schedulers import Submission
from cilint.migrations.to_jenkins.sharing import Runs

Item = tuple[String, Span]
_WITHOUT_BASH = r"(?i)alpine|busybox|kaniko|curlimages|buildkit|release-cli|(^|/)docker(:|$)"
# GitLab prints each command before it runs it, which resets the status.
_READS_STATUS = r"[^\n;]*(\$\?|\$\{?PIPESTATUS)"
_CHECK = 'status=$?; [ "$status" -eq 0 ] || exit "$status"'


def items_of(shell: Shell, job: JobEnvironment) -> list[Item]:
    """The lines of one shell: the source's own, and any that make it behave as it did."""
    for item in shell.items:
        job.notes.exact(Subject.COMMAND, item.span)
    items = [(_trimmed(job.text(item, Subject.COMMAND)), item.span) for item in shell.items]
    if shell.dialect is not Dialect.BASH:
        return [*job.exports, *items]
    return [*job.exports, *_empty_variables(shell, job), *_spaced(items, shell.checks_each_item)]


def _trimmed(text: String) -> String:
    parts = list(text.parts)
    if parts and isinstance(parts[0], str):
        parts[0] = parts[0].lstrip(" \t\r\n")
    if parts and isinstance(parts[-1], str):
        parts[-1] = parts[-1].rstrip(" \t\r\n")
    return string(*parts)


def _empty_variables(shell: Shell, job: JobEnvironment) -> Iterator[Item]:
    """Jenkins drops a variable that is empty, so a script that can tell sets it again."""
    code = "\n".join(item.shown for item in shell.items)
    is_strict = re.search(r"\b(?:set|bash|sh) +-\w*u|\bnounset\b", code) or job.runs_files
    for name, text in job.variables.items():
        if text.literal == "" and name.isascii() and name.isidentifier():  # any program may tell, as CUDA does
            may_be_given = name in job.values.parameters or name in job.values.meanings.handed_on
            yield string(f'export {name}="${{{name}-}}"' if may_be_given else f"export {name}="), text.span
            continue
        may_be_empty = not any(isinstance(piece, Literal) and piece.text for piece in text.pieces)
        is_told = name in job.mentioned and (is_strict or re.search(rf"\$\{{{name}[-+=?]|-v {name}\b", code))
        if may_be_empty and (is_told or is_device_list(name)):
            yield string(f'export {name}="${{{name}-}}"'), text.span


def _spaced(items: list[Item], checks_each: bool) -> Iterator[Item]:
    is_lenient = False
    for number, (text, span) in enumerate(items):
        code = "".join(part for part in text.parts if isinstance(part, str))
        is_lenient = is_lenient or bool(re.search(r"\bset +\+(\w*e|o errexit)", code))
        if number and re.match(_READS_STATUS, code):
            yield string("true"), span
        yield (string(text, "\n") if code.endswith("\\") else text), span
        if checks_each and number < len(items) - 1 and (is_lenient or re.search(r"&&|(^|\s)! ", code)):
            yield string(_CHECK), span


def as_text(lines: list[String]) -> Expression:
    terms: list[Expression] = []
    for is_literal, run in groupby(lines, lambda line: line.literal is not None):
        if is_literal:
            terms.append(Lines("".join(f"{line.literal}\n" for line in run)))
        else:
            terms += [string(line, "\n") for line in run]
    return added(terms) if terms else string()


def step(shell: Shell, items: list[Item], runs: Runs[String], placement: Placement, batch: Submission | None) -> Call:
    if shell.dialect is not Dialect.BASH:
        return call(shell.dialect.value, call("strictPowerShell", Items(tuple(line for line, _ in items))))
    text = runs.expression(items)
    if isinstance(text, Lines) and text.text.count("\n") == 1:
        text = string(text.text[:-1])
    if batch:
        return call(batch.function, batch.options, text)
    image = placement.container.image if placement.container else None
    if not image and not placement.services:
        return call("bash", text)
    return call("containerSh" if image and re.search(_WITHOUT_BASH, image.shown) else "containerBash", text)
