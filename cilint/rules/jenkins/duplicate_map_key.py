from collections.abc import Iterator

from cilint.groovy.nodes import Entry, MapLiteral
from cilint.ir.problems import Problem, Related, Severity
from cilint.jenkins.lookup import first_line
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule


@rule("duplicate-map-key", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        for literal in module.all(MapLiteral):
            seen: dict[str, Entry] = {}
            for entry in literal.entries:
                if entry.name is None:
                    continue
                if earlier := seen.get(entry.name):
                    is_same = module.text(earlier.value) == module.text(entry.value)
                    yield Problem(
                        f"This map already has the key `{entry.name}`, and only the last value is kept. "
                        "Rename or remove one.",
                        first_line(module.span(entry)),
                        (Related(first_line(module.span(earlier)), "this entry is replaced"),),
                        severity=Severity.INFO if is_same else None,
                    )
                seen[entry.name] = entry
