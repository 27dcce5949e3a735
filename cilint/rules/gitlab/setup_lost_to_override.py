import re
from collections.abc import Iterator

from cilint.gitlab.inheritance import overridden
from cilint.gitlab.nodes import Node, flattened, text_of
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scripts import Code, Scripts
from cilint.ir.pipeline import Job
from cilint.ir.problems import Problem, Related
from cilint.ir.source import Span
from cilint.rules.rule import Context, Family, rule

_FROM_THE_MACHINE = r"CI_\w+|\w*(PATH|FLAGS|HOME)|USER|PWD|SHELL|LANG|LC_ALL|CC|CXX|FC|TMPDIR|HOSTNAME"


@rule("setup-lost-to-override", Family.UNDEFINED)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline, scripts = context.pipeline, context.analysis(Scripts)
    setups: dict[Node, Code] = {}
    for job in pipeline.written_jobs().values():
        node, parts = pipeline.definitions[job.written_name], scripts.of(job)
        if job.unread or "before_script" not in node.values:
            continue
        for lost in overridden(pipeline, node, "before_script"):
            setup = setups.setdefault(lost, Code(tuple(map(text_of, flattened(lost)))))
            for what, use, definition in _losses(setup, parts.code, job, pipeline):
                message = (
                    f"{what} is set up only in a `before_script` that another one replaces; lists are not merged. "
                    "Add the inherited commands with `!reference`."
                )
                related = (
                    Related(definition, "defined here"),
                    Related(node.keys["before_script"].span, "replaced here"),
                )
                yield Problem(message, use, related)


def _losses(setup: Code, code: Code, job: Job, pipeline: GitLabPipeline) -> Iterator[tuple[str, Span, Span]]:
    if not code.is_known or code.loads_code:
        return
    for script, item in setup.parsed:
        for name, function in script.functions.items():
            call = next((run for run in code.runs if run.command.name == name), None)
            # A function that wraps the program of the same name leaves that program to be run.
            wraps = re.search(
                rf"(?:command|builtin|/) ?{re.escape(name)}\b", script.text[function.start : function.end]
            )
            if call and not wraps and not any(name in own.functions for own, _ in code.parsed):
                word = call.command.words[0]
                at = script.text.index(name, function.start)
                yield (
                    f"The function `{name}`",
                    call.item.span_of(word.start, word.end),
                    item.span_of(at, at + len(name)),
                )
        for name, mark in script.sets.items() if pipeline.is_complete else ():
            if (
                name in job.variables
                or re.fullmatch(_FROM_THE_MACHINE, name)
                or f"${name}" in re.sub(r"[{}]", "", script.text[mark.start :].partition("\n")[0])
            ):
                continue
            if (use := code.reliance_on(name)) and not _may_come_from_dotenv(pipeline):
                yield f"The variable `{name}`", use, item.span_of(mark.start, mark.end)


def _may_come_from_dotenv(pipeline: GitLabPipeline) -> bool:
    return any("dotenv" in source.text for source in pipeline.sources)
