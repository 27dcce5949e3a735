import re
from collections.abc import Iterator

from cilint.gitlab.edits import quoting
from cilint.gitlab.nodes import Scalar, entries, flattened
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.scalars import RubySymbol
from cilint.gitlab.variables import value_node
from cilint.gitlab.written import holders, under, variable_blocks
from cilint.ir.problems import Problem
from cilint.rules.rule import Context, Family, rule


@rule("retyped-value", Family.PLACEMENT)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    pipeline = context.pipeline
    jobs = holders(pipeline)
    blocks = (
        *variable_blocks(pipeline),
        *under(under(jobs, "parallel"), "matrix"),
        *under(under(jobs, "services"), "variables"),
    )
    values = {value: name for block in blocks for name, node in entries(block) for value in flattened(value_node(node))}
    for value, name in values.items():
        if isinstance(value, Scalar) and value.string != value.written and _matters(pipeline, name, value):
            message = (
                f"YAML reads `{value.written}` as {_kind(value)}, so `{name}` arrives as `{value.string}`. "
                "Put it in quotes."
            )
            yield Problem(message, value.span, fix=quoting(value, safe=False))


def _kind(value: Scalar) -> str:
    return (
        "a symbol"
        if isinstance(value.value, RubySymbol)
        else "a boolean"
        if isinstance(value.value, bool)
        else "a number"
    )


def _matters(pipeline: GitLabPipeline, name: str, value: Scalar) -> bool:
    written = value.written
    if isinstance(value.value, bool):
        # Most programs take `true` for `yes`; a comparison does not.
        compared = rf"""\$\{{?{re.escape(name)}\}}?["']? *[!=]?= *["']?{written}\b"""
        return any(re.search(compared, source.text) for source in pipeline.sources)
    is_same_number = re.fullmatch(
        r"[-+]?([1-9]\d*(_\d+)*|0x\w+|0b\w+|[1-9]\d{0,2}(,000)+|\d*\.\d*[eE].*|\.\d+|\d+\.|0+|0\.\d+)", written
    )
    return value.value is not None and not is_same_number
