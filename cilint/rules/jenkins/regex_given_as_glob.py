import re
from collections.abc import Iterator

from cilint.groovy.nodes import Call, Module, String
from cilint.ir.problems import Edit, Fix, Problem
from cilint.ir.source import Span
from cilint.jenkins.declarative.checker import word
from cilint.jenkins.declarative.model import scopes
from cilint.jenkins.declarative.when import COMPARATORS, leaf_conditions
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_ONLY_IN_A_REGEX = r"^\^|\$$|\||\\[dwS.]|\[[^\]]+\]|\.\+|\(\?"
_ONLY_IN_A_NAME_REGEX = r"(?:^|[/_-])\.\*"  # `v1.*` is a fair glob, and in a path so is `dir/.*`
_FILTERS = ("target", "branch", "title", "author", "fork", "url", "authorDisplayName", "authorEmail")


@rule("regex-given-as-glob", Family.GUARD)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for definition in context.pipeline.definitions:
        for scope, _ in scopes(definition):
            for call in leaf_conditions(scope.when.conditions if scope.when else []):
                if call.name in ("branch", "tag", "changeset", "changeRequest"):
                    yield from _check(definition.module, call)


def _check(module: Module, call: Call) -> Iterator[Problem]:
    node = call.argument("comparator")
    named = node.value if isinstance(node, String) else None
    if node and (named is None or named.upper() == "REGEXP"):
        return
    default = "EQUALS" if call.name == "changeRequest" else "GLOB"
    comparator = named.upper() if named and named.upper() in COMPARATORS else default
    patterns = (
        [call.argument(name) for name in _FILTERS] if call.name == "changeRequest" else [call.argument("pattern", 0)]
    )
    for pattern in patterns:
        if not isinstance(pattern, String) or not (text := word(pattern)):
            continue
        if re.search(_ONLY_IN_A_REGEX, text) or (call.name != "changeset" and re.search(_ONLY_IN_A_NAME_REGEX, text)):
            proper = "REGEXP"
        elif comparator == "EQUALS" and "*" in text:
            proper = "GLOB"
        else:
            continue
        reads = "as a glob, in which only `*` and `?` are special" if comparator == "GLOB" else "literally"
        is_glob = "**" in text or text.startswith("*")
        if is_glob and proper == "REGEXP":
            yield Problem(
                f"`{call.name}` reads this pattern {reads}. List the alternatives in `anyOf`.", module.span(pattern)
            )
            continue
        end = Span(module.source, pattern.end, pattern.end)
        edits = [Edit(module.span(node), f"'{proper}'") if node else Edit(end, f", comparator: '{proper}'")]
        if call.arguments:
            edits.insert(0, Edit(Span(module.source, pattern.start, pattern.start), "pattern: "))
        yield Problem(
            f"`{call.name}` reads this pattern {reads}, so it does not match as meant. Set `comparator: '{proper}'`.",
            module.span(pattern),
            fix=Fix(f"Use the comparator {proper}", tuple(edits)),
        )
