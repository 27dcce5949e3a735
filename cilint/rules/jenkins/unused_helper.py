from collections.abc import Iterator

from cilint.groovy.comments import commented_code
from cilint.groovy.nodes import Call, Method
from cilint.ir.problems import Edit, Fix, Problem, Related
from cilint.ir.source import Span
from cilint.jenkins.helpers import Helper, find_unused_helpers
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("unused-helper", Family.UNUSED)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for helper in context.analysis(find_unused_helpers):
        module, name = helper.module, helper.name
        own = module.span(helper.extent)
        callers = [
            where.name_span(mention) for where, mention in helper.mentions if not own.contains(where.span(mention))
        ]
        in_comments = [
            comment.module.name_span(call)
            for comment in commented_code(module)
            if name in comment.span.text and not own.contains(comment.span)
            for call in comment.module.all(Call)
            if call.name == name and (call.parenthesized or call.closure) and not comment.is_example(call)
        ]
        fix = None if callers else Fix(f"Delete `{name}`", (Edit(_with_its_comment(helper), ""),))
        if callers:
            message = f"Only helpers that are unused themselves call `{name}`. Call it, or delete it with them."
        elif in_comments:
            message = f"Only commented-out code calls `{name}`. Restore that code, or delete the helper."
        else:
            message = f"Nothing calls `{name}`, so what it does never happens. Call it or delete it."
        related = [Related(span, "called from unused code") for span in callers]
        related += [Related(span, "this call is commented out") for span in in_comments]
        yield Problem(message, module.name_span(helper.node), tuple(related[:3]), fix)


def _with_its_comment(helper: Helper) -> Span:
    """Its lines, the comment directly above them, and the blank line that would be left over."""
    module = helper.module
    text = module.source.text
    source, start, end = module.span(helper.extent).whole_lines()
    code = {comment.span.end for comment in commented_code(module) if comment.module.all(Method)}
    for first, last in reversed([comment for comment in module.comments if comment[1] < start]):
        lines = Span(source, first, last).whole_lines()
        if lines.end != start or lines.end == last or last in code or lines.start == 0:
            break
        start = lines.start
    follows_blank = start == 0 or text.endswith("\n\n", 0, start)
    return Span(source, start, end + (follows_blank and text.startswith("\n", end)))
