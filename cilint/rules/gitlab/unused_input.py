import re
from collections.abc import Iterator

from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.problems import Problem
from cilint.ir.symbols import SymbolKind
from cilint.rules.rule import Context, Family, rule


@rule("unused-input", Family.UNUSED)
def check(context: Context[GitLabPipeline]) -> Iterator[Problem]:
    damaged = {file.source for file in context.pipeline.files if file.unread}
    for symbol in context.pipeline.symbols:
        source = symbol.span.source
        if symbol.kind is not SymbolKind.INPUT or symbol.uses or source in damaged:
            continue
        # The rules of another input may use it, and so may a key that a later one overrides.
        if not re.search(rf"(?m)^[^#\n]*\binputs\.{re.escape(symbol.name)}(?![\w-])", source.text):
            message = (
                f"Nothing in this file uses the input `{symbol.name}`, so its value has no effect. "
                f"Use `$[[ inputs.{symbol.name} ]]` or remove it."
            )
            yield Problem(message, symbol.span)
