import re
from collections.abc import Iterator

from cilint.groovy.nodes import Chars, String
from cilint.ir.problems import Edit, Fix, Problem
from cilint.jenkins.pipeline import JenkinsPipeline
from cilint.rules.rule import Context, Family, rule

_USES_PATTERNS = r"\b(?:sed|e?grep|perl|awk|tr)\b"


@rule("lost-backslash", Family.GROOVY)
def check(context: Context[JenkinsPipeline]) -> Iterator[Problem]:
    for module in context.pipeline.modules:
        if not re.search(r"\\[0-7b]", module.source.text):
            continue
        for string in module.all(String):
            escapes = [
                piece
                for piece in string.pieces
                if isinstance(piece, Chars) and piece.end - piece.start == 2 and len(piece.value) == 1
                if piece.value <= "\b"
            ]
            if escapes and re.search(_USES_PATTERNS, module.text(string)):
                written = module.text(escapes[0])
                edits = tuple(Edit(module.source.span(piece.start, piece.start), "\\") for piece in escapes)
                yield Problem(
                    f"Groovy turns `{written}` into a control character, so the command never sees it. "
                    f"Write `\\{written}`.",
                    module.span(escapes[0]),
                    fix=Fix("Double the backslash", edits),
                )
