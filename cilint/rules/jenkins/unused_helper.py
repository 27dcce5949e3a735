from bisect import bisect_left
from collections.abc import Iterator

from cilint.groovy.comments import commented_code
from cilint.groovy.nodes import Block, Call, Closure, Declaration, Method, Module, Variable
from cilint.groovy.scopes import scopes
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.source import Span
from cilint.jenkins.helpers import Helper, find_unused_helpers
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_NOTHING_CALLS = "Nothing calls `{}`, so what it does never happens. Call it or delete it."


@rule("unused-helper", Family.UNUSED)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for helper in context.analysis(find_unused_helpers):
        module, name = helper.module, helper.name
        own = module.span(helper.extent)
        callers = [
            where.name_span(mention) for where, mention in helper.mentions if not own.contains(where.span(mention))
        ]
        in_comments = [span for span in module.analysis(_commented_calls).get(name, ()) if not own.contains(span)]
        fix = None if callers else Fix(f"Delete `{name}`", (Edit(_with_its_comment(helper), ""),))
        if callers:
            message = f"Only helpers that are unused themselves call `{name}`. Call it, or delete it with them."
        elif in_comments:
            message = f"Only commented-out code calls `{name}`. Restore that code, or delete the helper."
        else:
            message = _NOTHING_CALLS.format(name)
        related = [Related(span, "called from unused code") for span in callers]
        related += [Related(span, "this call is commented out") for span in in_comments]
        yield Problem(message, module.name_span(helper.node), tuple(related[:3]), fix)
    for module in context.pipeline.modules:
        yield from _unused_local_closures(module)


def _unused_local_closures(module: Module) -> Iterator[Problem]:
    """Those declared inside a block, which nothing else can see."""
    for variable in module.all(Variable) if not module.errors else ():
        declaration = module.parents[variable] if isinstance(variable.value, Closure) else None
        block = module.parents.get(declaration) if isinstance(declaration, Declaration) else None
        # The last statement is the block's value.
        if isinstance(block, Block | Closure) and block.statements[-1] is not declaration:
            names = scopes(module)
            if not names.uses_of(variable) and not names.is_field(variable):
                yield Problem(_NOTHING_CALLS.format(variable.name), module.name_span(variable))


def _commented_calls(module: Module) -> dict[str, list[Span]]:
    found: dict[str, list[Span]] = {}
    for comment in commented_code(module):
        for call in comment.module.all(Call):
            if not comment.is_example(call):
                found.setdefault(call.name, []).append(comment.module.name_span(call))
    return found


def _ends_of_code(module: Module) -> set[int]:
    """Where the comments end that hold other helpers, which must stay."""
    return {comment.span.end for comment in commented_code(module) if comment.module.all(Method)}


def _with_its_comment(helper: Helper) -> Span:
    """Its lines, the comment directly above them, and the blank line that would be left over."""
    module = helper.module
    text = module.source.text
    source, start, end = module.span(helper.extent).whole_lines()
    for index in reversed(range(bisect_left(module.comments, (start, start)))):
        first, last = module.comments[index]
        lines = Span(source, first, last).whole_lines()
        if lines.end != start or lines.end == last or lines.start == 0 or last in module.analysis(_ends_of_code):
            break
        start = lines.start
    follows_blank = start == 0 or text.endswith("\n\n", 0, start)
    return Span(source, start, end + (follows_blank and text.startswith("\n", end)))
