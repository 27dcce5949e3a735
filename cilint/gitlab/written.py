"""The parts of the YAML that take effect, each once however many jobs inherit it."""

from collections.abc import Iterator
from functools import lru_cache

from cilint.gitlab.expressions import Term, parse
from cilint.gitlab.nodes import Mapping, Node, Scalar, flattened, string
from cilint.gitlab.pipeline import GitLabPipeline


def holders(pipeline: GitLabPipeline) -> list[Mapping]:
    """The jobs, and in a fragment the templates too."""
    templates = pipeline.templates.values() if pipeline.is_fragment else ()
    return [*pipeline.definitions.values(), *(node for node in templates if isinstance(node, Mapping))]


def under(nodes: list[Node] | list[Mapping], *keys: str) -> list[Node]:
    """The distinct values under these keys, with lists flattened."""
    values = dict.fromkeys(node.get(key) for node in nodes for key in keys)
    return list(dict.fromkeys(item for value in values for item in flattened(value)))


@lru_cache(maxsize=1)  # the rules ask in turn
def rules(pipeline: GitLabPipeline) -> list[Node]:
    return under([*filter(None, [pipeline.keyword("workflow")]), *holders(pipeline)], "rules")


@lru_cache(maxsize=1)
def written_expressions(pipeline: GitLabPipeline) -> list[Node]:
    return under(rules(pipeline), "if") + under(under(holders(pipeline), "only", "except"), "variables")


def expressions(pipeline: GitLabPipeline) -> Iterator[tuple[Scalar, Term]]:
    for node in written_expressions(pipeline):
        if isinstance(node, Scalar) and node.text.literal is not None and isinstance(term := parse(node.string), Term):
            yield node, term


def terms(term: Term) -> Iterator[Term]:
    yield term
    for operand in term.operands:
        yield from terms(operand)


def variable_blocks(pipeline: GitLabPipeline) -> list[Node]:
    return [*filter(None, [pipeline.keyword("variables")]), *under([*holders(pipeline), *rules(pipeline)], "variables")]


def names_in(expression: Node | None) -> set[str]:
    """The variables that an `if` reads."""
    term = parse(string(expression) or "")
    return {each.text[1:] for each in terms(term) if each.kind == "variable"} if isinstance(term, Term) else set()
