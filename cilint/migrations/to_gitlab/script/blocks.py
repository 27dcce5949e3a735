"""Blocks that change where their steps run: directories, environments, containers, time limits and loops."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cilint.ir import steps as ir
from cilint.ir.references import Reference
from cilint.ir.steps import Step, Steps
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_gitlab.account import UntranslatableError
from cilint.migrations.to_gitlab.script import code, containers, scopes
from cilint.migrations.to_gitlab.script.code import Code
from cilint.migrations.to_gitlab.script.functions import definitions
from cilint.migrations.to_gitlab.script.job import Scope
from cilint.migrations.to_gitlab.script.manual import left_out
from cilint.migrations.to_gitlab.script.values import Values, joined
from cilint.migrations.to_gitlab.survey import each, has_effect, only_tells
from cilint.spelling import in_largest_unit

if TYPE_CHECKING:
    from cilint.migrations.to_gitlab.script.writer import Writer


def duration(seconds: int) -> str:
    count, unit = in_largest_unit(seconds, ("h", "m", "s"))
    return f"{count}{unit}" if seconds else "1s"


def write_block(writer: Writer, step: Step, values: Values, scope: Scope) -> Code:
    job = writer.job
    match step:
        case ir.InDirectory():
            return _in_directory(writer, step, values, scope)
        case ir.WithEnvironment():
            inner = scope._replace(overridden=scope.overridden | step.variables.keys())
            return _entered(writer, scopes.enter_environment(step, values), step.body, inner)
        case ir.WithCredentials():
            names = {name for credential in step.credentials for name in credential.variables.values()}
            inner = scope._replace(overridden=scope.overridden | names)
            return _entered(writer, scopes.enter_credentials(step, values), step.body, inner)
        case ir.Wrapper() if only_tells(step):
            return [*left_out(step, job), *writer.sequence(step.body, scope)]
        case ir.Wrapper():
            entering, alone = scopes.enter_wrapper(step, values)
            return _entered(writer, entering, step.body, scope._replace(is_last=scope.is_last and not alone))
        case ir.Timeout():
            return _with_timeout(writer, step, scope)
        case ir.InContainer():
            return _in_container(writer, step, values, scope)
        case ir.Loop():
            return _loop(writer, step, values, scope)
    raise UntranslatableError("a job has one machine and one lock, and this block needs another")


def _entered(writer: Writer, entering: Code, steps: Steps, scope: Scope) -> Code:
    if scope.is_last or not entering:
        return [*entering, *writer.sequence(steps, scope)]
    before, body, restore = writer.isolated(steps, scope)
    return [*before, code.subshell([*entering, *body]), *restore] if code.commands(body) else body


def _in_directory(writer: Writer, step: ir.InDirectory, values: Values, scope: Scope) -> Code:
    path = values.word(step.path)
    path = f"./{path}" if path.startswith("-") else path
    inner = scope._replace(directory=(*scope.directory, step.path))
    entering = [code.command(f"mkdir -p {path}"), code.line(f"cd {path}")]
    if scope.directory or scope.is_last or scope.in_loop:
        return _entered(writer, entering, step.body, inner)
    body = writer.sequence(step.body, inner)
    if len(body) == 1 and body[0].chains and (short := code.one_line([*entering, *body])):
        return [code.line(f"({short})")]
    return [*entering, *body, code.safe('cd "$CI_PROJECT_DIR"')] if code.commands(body) else body


def _child(writer: Writer, steps: Steps, scope: Scope) -> tuple[Code, Code, Code, list[str]]:
    """As `Writer.isolated`, for a new shell; and the variables that it has to be given."""
    job = writer.job
    outer, read = job.functions, job.read
    job.functions, job.read = set(), set()
    before, body, restore = writer.isolated(steps, scope._replace(in_child=True), is_process=True)
    needed = sorted(job.read | ({"kept"} if "keep" in job.functions else set()))
    defined = [item._replace(comment="") for item in definitions(job.functions, job.names.everywhere)]
    job.functions, job.read = outer | (job.functions & {"keep"}), read | job.read
    local = [name for name in needed if job.names.is_local(name)]
    exporting = [code.safe(f"export {' '.join(local)}")] if local else []
    return [*before, *exporting], [*defined, *body], restore, needed


def _limit(writer: Writer, step: ir.Timeout) -> str:
    """Empty if it is not enforced."""
    if step.seconds is None:
        raise UntranslatableError("the time limit is computed")
    if step.on_inactivity:
        writer.job.account.approximate(
            Subject.FAILURE, step.span, "GitLab has no limit on silence; only the job's timeout stops it."
        )
        return ""
    writer.job.account.approximate(
        Subject.FAILURE, step.span, "Running out of time fails the job, where Jenkins marks the build aborted."
    )
    return duration(step.seconds)


def _with_timeout(writer: Writer, step: ir.Timeout, scope: Scope) -> Code:
    limit = _limit(writer, step)
    if not limit or not has_effect(step.body):
        return writer.sequence(step.body, scope)
    before, body, restore, _ = _child(writer, step.body, scope)
    if len(body) == 1 and body[0].is_program:
        limited = code.command(f"timeout {limit} {body[0].lines[0]}")._replace(is_program=True)
    else:
        limited = code.with_document(writer.job.call("within", limit), code.body(body))
    return [*before, limited, *restore]


def _in_container(writer: Writer, step: ir.InContainer, values: Values, scope: Scope) -> Code:
    job, container, steps, limit = writer.job, step.container, step.body, ""
    if len(steps) == 1 and isinstance(steps[0], ir.Timeout) and steps[0].seconds is not None:
        limit, steps = _limit(writer, steps[0]), steps[0].body
    logging_in = containers.logging_in(container, values)
    building: Code = []
    if container.dockerfile:
        tag = Text.of(containers.BUILT_IMAGE, container.span)
        building = writer.step(
            containers.build_step(tag, container.dockerfile, container.span, needs_context=True),
            scope._replace(is_last=False),
        )
    before, body, restore, needed = _child(writer, steps, scope)
    always = job.names.everywhere
    passed = [
        f"-e {name}"
        for name in sorted({*needed, *scope.overridden, *job.predefined})
        if name not in always and name not in ("PATH", "PWD") and (name != "HOME" or name in scope.overridden)
    ]
    passed += ['-v "$kept:$kept"'] * ("kept" in needed)
    running = [*building, *before, containers.run_in(container, values, passed, limit, body)]
    job.account.exact(Subject.LABEL, step.span, "It became a `docker run` with the same arguments.")
    return [*([code.subshell([*logging_in, *running])] if logging_in else running), *restore]


def _loop(writer: Writer, step: ir.Loop, values: Values, scope: Scope) -> Code:
    keyword = re.match(r"\w*", step.span.text)
    if (
        keyword
        and keyword[0] in ("while", "waitUntil")
        and not step.variable
        and any(isinstance(inner, ir.Leave) for inner in each(step.body))
    ):
        body = writer.sequence(step.body, scope._replace(is_last=False, repeats=True, in_loop=True))
        writer.job.account.exact(Subject.ORDER, step.span)
        return [code.block("while true; do", [*body, *[code.safe("sleep 1")] * (keyword[0] == "waitUntil")], "done")]
    if step.parts and step.variable:
        return _loop_over_parts(writer, step, step.parts, values, scope)
    if step.items is None or not step.variable:
        if not has_effect(step.body):
            return writer.unless_idle(step.body, step.span, "what the loop goes through is not known", scope)
        raise UntranslatableError("what the loop goes through is not known")
    items = joined(values.parts(step.items, "\\\"'$`;&|<>()#\n"))
    body = writer.sequence(step.body, scope._replace(is_last=False, repeats=True, in_loop=True))
    writer.job.account.exact(Subject.ORDER, step.span)
    return [code.block(f"for {writer.job.names.runtime(step.variable)} in {items}; do", body, "done")]


def _loop_over_parts(writer: Writer, step: ir.Loop, parts: Reference, values: Values, scope: Scope) -> Code:
    """For `split`, `tokenize` and `readLines`, whose items may hold white space."""
    *before, (how, arguments) = parts.transforms
    pattern = "\n" if how == "readLines" else str(arguments[0]) if len(arguments) == 1 else ""
    if not re.fullmatch(r"(?s)." if how == "tokenize" else r"\\\W|[^\\.|$^*+?()\[]", pattern):
        raise UntranslatableError("the loop splits its text at more than one plain character")
    names, mark = writer.job.names, code.quote(pattern[-1])
    item, rest = names.runtime(step.variable), names.fresh("rest", step.variable, "rest")
    text = values.value_of(parts._replace(transforms=tuple(before)), step.span)
    turn = [code.safe(f"{item}=${{{rest}%%{mark}*}}"), code.safe(f"{rest}=${{{rest}#*{mark}}}")]
    if how == "tokenize":
        turn.append(code.safe(f'[ -n "${item}" ] || continue'))
    turn += writer.sequence(step.body, scope._replace(is_last=False, repeats=True, in_loop=True))
    writer.job.account.exact(Subject.ORDER, step.span)
    start = [code.safe(f'{rest}="{text}"')]
    if how == "split":  # it drops empty items at the end, yet gives one for an empty text
        trimmed = f'${{{rest}%"${{{rest}##*[!{mark}]}}"}}'
        start.append(code.safe(f"case ${rest} in *[!{mark}]* | '') {rest}={trimmed}{mark} ;; *) {rest}= ;; esac"))
    else:
        start.append(code.safe(f"case ${rest} in '' | *{mark}) ;; *) {rest}=${rest}{mark} ;; esac"))
    return [*start, code.block(f'while [ -n "${rest}" ]; do', turn, "done")]
