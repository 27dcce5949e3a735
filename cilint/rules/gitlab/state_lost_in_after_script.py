from collections.abc import Iterator

from cilint.analysis.scripts.inventory import inventory_of
from cilint.analysis.scripts.located import Located
from cilint.ir import steps as ir
from cilint.ir.pipeline import Job, Pipeline
from cilint.ir.problems import Problem, Related
from cilint.rules.rule import Context, Family, rule
from cilint.shell.nodes import Mark

_ALWAYS_SET = frozenset(("PATH", "HOME", "USER", "PWD", "TMPDIR", "LANG", "SHELL", "HOSTNAME", "LD_LIBRARY_PATH"))


def _lost(job: Job, main: Located, after: Located) -> Iterator[tuple[Mark, Mark]]:
    """Each use in `after_script` of something that only the main shell has, with its definition."""
    first, second = main.script, after.script
    if not first.readable or not second.readable or "${_unknown_}" in after.text:
        return
    if not {"source", ".", "eval", "export"}.isdisjoint(
        set(second.calls) - ({"export"} if second.assignments else set())
    ):
        return
    given = {*job.variables, *(name for start in job.starts for name in start.variables), *second.sets, *_ALWAYS_SET}
    # `X=${X:-default}` shows that the job may be given the variable.
    given.update(
        read.name for read in first.reads if read.name in first.sets and _reads_old_value(main, read.name, read.start)
    )
    for read in second.reads:
        is_optional = read.modifier.lstrip(":").startswith(("-", "+", "="))
        if read.name in first.sets and read.name not in given and not read.name.startswith("CI_") and not is_optional:
            given.add(read.name)
            yield Mark(f"${read.name}", read.start, read.end), first.sets[read.name]
    for name, call in second.calls.items():
        if (function := first.functions.get(name)) and name not in second.functions:
            yield call, Mark(name, function.start, function.body[0].start)


def _reads_old_value(main: Located, name: str, offset: int) -> bool:
    first = next(
        (found.word.end for found in main.script.assignments if found.name == name), main.script.sets[name].end
    )
    return offset < first


@rule("state-lost-in-after-script", Family.DATAFLOW)
def check(context: Context[Pipeline]) -> Iterator[Problem]:
    scripts = {where.step: where for where in context.analysis(inventory_of).steps if where.is_posix}
    for job in context.pipeline.jobs if any(step.status_ignored for step in scripts) else ():
        shells = [scripts[step] for step, _ in ir.walk(job.steps) if step in scripts]
        if len(shells) == 2 and not job.unread:
            main, after = shells
            for use, definition in _lost(job, main, after):
                yield Problem(
                    f"`after_script` runs in a new shell, which does not have the `{use.name}` that the job's script "
                    "defined. Define it again, or pass it through a file.",
                    after.span_of(use.start, use.end),
                    (Related(main.span_of(definition.start, definition.end), "It is defined here."),),
                )
