"""Reads a Jenkinsfile, Declarative or Scripted, and the files that it uses."""

from collections.abc import Hashable
from contextlib import suppress
from math import inf

from cilint.groovy.evaluation.limits import MOST_BLIND_WORK, MOST_WORK
from cilint.ir.pipeline import Parameter, Platform
from cilint.ir.source import Source
from cilint.jenkins.comments import opening_comment
from cilint.jenkins.jobs import build_jobs
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.jenkins.scripted.arguments import closed_stages
from cilint.jenkins.scripted.libraries import Shelf
from cilint.jenkins.scripted.runtime import Runtime, StartAgainError
from cilint.jenkins.scripted.unreached import unreached_steps
from cilint.jenkins.symbols import collect_symbols
from cilint.project.project import Project

# A reading can find that it should have known something from the start: a parameter that is declared further down,
# or a variable that has to be followed at run time. The next reading is told.
MOST_READINGS = 8
LONG_READING = 2_500  # operations, after which one that has to be repeated is not finished; more for each later one


def read(source: Source, project: Project, fragment: bool = False) -> JenkinsPipeline:
    shelf = Shelf(project)
    module = shelf.module(source)
    last = module.statements[-1] if module.statements else None
    returns_itself = last is not None and module.text(last).split() == ["return", "this"]
    is_library = source.path.parent.name == "vars" or returns_itself or (last is None and bool(module.roots))
    granted: frozenset[Hashable] = frozenset()
    expected: dict[str, Parameter] = {}
    spent = blind_work = 0
    for reading in range(MOST_READINGS):
        pipeline = JenkinsPipeline(Platform.JENKINS, source, is_fragment=fragment or is_library)
        runtime = Runtime(pipeline, shelf, granted, expected)
        runtime.libraries.open(source)
        is_last = reading == MOST_READINGS - 1 or spent > MOST_WORK // 4 or blind_work > MOST_BLIND_WORK
        runtime.blind_work = blind_work
        runtime.patience = inf if is_last else LONG_READING + 4 * spent
        with suppress(StartAgainError):
            _evaluate(runtime)
        declared_late = runtime.parameters.undeclared & pipeline.parameters.keys()
        spent, blind_work = spent + runtime.spent, runtime.blind_work
        if is_last or runtime.work <= 0 or (runtime.needs <= granted and not declared_late):
            break
        granted, expected = granted | runtime.needs, expected | pipeline.parameters
        runtime.close()
    runtime.patience = inf
    pipeline.parameters_known = pipeline.parameters_known and bool(pipeline.parameters)
    pipeline.unreached = unreached_steps(runtime)
    for handler, cell, clock in runtime.traces:
        if cell is runtime.build.has_result:  # the handler's `SetResult` says what became of the result
            continue
        handler.leaves_trace |= cell.read_at >= clock or cell.key is None or pipeline.is_fragment
    pipeline.comment = opening_comment(module)
    pipeline.symbols = [*collect_symbols(pipeline), *runtime.libraries.files.values()]
    runtime.close()
    build_jobs(pipeline)
    return pipeline


# CPython keeps frames in blocks of 16 KB, and maps and unmaps one each time that a call crosses the end of the last.
# The evaluator does that all the time. A frame this large gets a block with as much room again for those above it.
read.__code__ = read.__code__.replace(co_stacksize=1 << 17)


def _evaluate(runtime: Runtime) -> None:
    source = runtime.pipeline.source
    steps = runtime.steps
    try:
        runtime.run_script(runtime.script)
    except RecursionError:
        span = source.span(0, len(source.text))
        runtime.steps, runtime.work = steps, 0
        runtime.give_up(span, runtime.limit(span, "the code nests too deeply to be evaluated").reason)
    runtime.pipeline.flow = closed_stages(runtime, tuple(steps))
