import re
from collections.abc import Iterator

from cilint.groovy.nodes import Call, Name, Property
from cilint.ir.problems import Problem, Severity
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_MEANT = {
    **dict.fromkeys("“”„", 'Replace it with `"`.'),
    **dict.fromkeys("‘’", "Replace it with `'`."),
    **dict.fromkeys("–—−", "Replace it with `-`."),
    **dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff", "It is invisible; delete it."),
    **dict.fromkeys("\u2002\u2003\u2009\u202f\u3000", "Replace it with a plain space."),
}


@rule("look-alike-character", Family.GROOVY, Severity.ERROR)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        if module.source.text.isascii() or not any(character in module.source.text for character in _MEANT):
            continue
        named: list[Name | Call | Property] = [*module.all(Name), *module.all(Call), *module.all(Property)]
        spans = sorted(
            (module.name_span(node) for node in named if node.name == module.name_span(node).text),
            key=lambda span: span.start,
        )
        lines = set()
        for span in spans:
            if (match := re.search(f"[{''.join(_MEANT)}]", span.text)) and span.line not in lines:
                lines.add(span.line)
                yield Problem(
                    f"Groovy takes U+{ord(match[0]):04X} for a letter, and fails here with an unknown name. "
                    + _MEANT[match[0]],
                    span._replace(start=span.start + match.start(), end=span.start + match.end()),
                )
