from collections.abc import Iterator

from cilint.analysis.sites import Site, Sites, sites_of
from cilint.analysis.work import guarded_work, judged_later, may_do_anything, work_of
from cilint.groovy import nodes
from cilint.ir import steps as ir
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.ir.source import Span
from cilint.jenkins.lookup import Lookup, first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule
from cilint.shell.purposes import sounds_optional

# A failed step throws AbortException, which is an IOException.
_FAILURES = ("", "Throwable", "Exception", "IOException", "AbortException")
_INTERRUPTIONS = ("FlowInterruptedException", "InterruptedException")


@rule("swallowed-failure", Family.MASKED_EXIT)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    sites = context.analysis(sites_of)
    found: dict[Span, Problem] = {}
    handled: set[Span] = set()  # a retry loop swallows every failure but the last
    lookup = context.analysis(Lookup)
    for step, site in sites.of(ir.Try):
        syntax = lookup.node(step.span, nodes.Try) if step.handlers and not site.clauses else None
        module = lookup.module(step.span)
        if syntax is None or module is None:
            continue
        for block, (handler, catch) in enumerate(zip(step.handlers, syntax.catches, strict=False), 1):
            hidden = _what_it_catches(handler)
            if hidden is None or sounds_optional(handler.span.text):
                continue
            if _handles(sites, site, handler, block) or _notes_outcome(module, syntax, catch):
                handled.add(handler.span)
            elif (work := guarded_work(sites, site)) and not judged_later(sites, work):
                message = (
                    f"This `catch` hides {hidden} of `{work.command}`, and the build stays green. "
                    "Rethrow it, or call `error` or `unstable`."
                )
                related = (Related(first_line(work.span), "this may fail unnoticed"),)
                is_noisy = not work.purpose.is_verdict or "perf" in work.command
                is_meant = is_noisy and any(isinstance(each, ir.SetResult) for each in handler.body)
                severity = Severity.INFO if is_meant else None
                fix = _rethrow(step.span, catch)
                found.setdefault(handler.span, Problem(message, first_line(handler.span), related, fix, severity))
    yield from (problem for span, problem in found.items() if span not in handled)


def _what_it_catches(handler: ir.Handler) -> str | None:
    names = {name.strip().rpartition(".")[2] for name in handler.exception.split("|")}
    return "a failure" if names & set(_FAILURES) else "a timeout or an abort" if names & set(_INTERRUPTIONS) else None


def _handles(sites: Sites, attempt: Site, handler: ir.Handler, block: int) -> bool:
    """Whether the handler fails the build, records the failure or tries again."""
    tops = [site for site in sites.inside(attempt) if site.parent is attempt and site.block == block]
    inside = (inner for top in tops for inner in (top, *sites.inside(top)))
    return handler.leaves_trace or any(_responds(site.step) or work_of(site) for site in inside)


def _responds(step: ir.Step) -> bool:
    match step:
        case ir.SetResult():
            return step.result is not ir.Result.SUCCESS
        case ir.Shell():
            return any("exit" in item.shown or item.shown == "false" for item in step.items)
        case ir.Assign():
            return step.environment
    return isinstance(step, ir.Fail | ir.Approval | ir.BuildImage) or may_do_anything(step)


def _notes_outcome(module: nodes.Module, attempt: nodes.Try, catch: nodes.Catch) -> bool:
    """Whether the code after can tell success from failure, as in `try { work(); return true } catch ...`."""
    if any(isinstance(node, nodes.Jump) and node.value for node in nodes.walk(catch)):
        return True
    last = attempt.body.statements[-1] if attempt.body.statements else None
    if isinstance(last, nodes.Jump) and last.keyword == "break":
        loop = next((node for node in module.ancestors(attempt) if isinstance(node, nodes.ForIn | nodes.While)), None)
        counts_outside = isinstance(loop, nodes.While) and not isinstance(loop.setup, nodes.Declaration)
        return counts_outside or any(isinstance(node, nodes.Assign) for node in attempt.body.statements)
    return isinstance(last, nodes.Jump | nodes.Assign)


def _rethrow(span: Span, catch: nodes.Catch) -> Fix | None:
    if not catch.body.statements or any(isinstance(node, nodes.Jump) for node in nodes.walk(catch)):
        return None
    last = catch.body.statements[-1]
    text = span.source.text
    line = span.source.line(span.source.position(last.start)[0])
    line_end = text.find("\n", last.end, catch.body.end)
    rest = text[last.end : line_end].strip(" \t;")
    if line_end < 0 or (rest and not rest.startswith("//")):
        edit = Edit(Span(span.source, last.end, last.end), f"; throw {catch.variable.name}")
    else:
        indent = line[: len(line) - len(line.lstrip())]
        edit = Edit(Span(span.source, line_end, line_end), f"\n{indent}throw {catch.variable.name}")
    return Fix("Rethrow the failure", (edit,))
