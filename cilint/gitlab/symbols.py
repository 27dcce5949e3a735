"""The names that a pipeline defines, and where each is used."""

import re
from collections import defaultdict

from cilint.gitlab.nodes import Mapping, Node, ReferenceTag, Scalar, Sequence, descendants, entries, flattened
from cilint.gitlab.reading import Reading, name_span
from cilint.ir.source import Span
from cilint.ir.symbols import Symbol, SymbolKind


def collect(reading: Reading, layers: list[Mapping], tree: Mapping) -> None:
    """`layers` are the files before they were merged, so that a use counts even where it is overridden."""
    named: dict[str, list[Symbol]] = defaultdict(list)
    for layer in layers:
        for name in layer.values:
            if name in reading.pipeline.definitions or name.startswith("."):
                kind = SymbolKind.TEMPLATE if name.startswith(".") else SymbolKind.JOB
                named[name].append(reading.define(kind, name, name_span(layer.keys[name]), layer.keys[name].entry))
    stages = {
        stage.string: [reading.define(SymbolKind.STAGE, stage.string, name_span(stage), stage.span)]
        for stage in flattened(tree.get("stages"))
        if isinstance(stage, Scalar)
    }

    def use(node: Node | None, symbols: dict[str, list[Symbol]] = named) -> None:
        if isinstance(node, Scalar):
            for symbol in symbols.get(node.string) or symbols.get(node.string.partition(": [")[0], []):
                reading.use(symbol, name_span(node))

    seen: set[Node] = set()
    for layer in layers:
        for tag in descendants(layer, seen) if layer.has_reference else ():
            if isinstance(tag, ReferenceTag) and isinstance(tag.path, Sequence) and tag.path.items:
                use(tag.path.items[0])
        for _, job in entries(layer):
            use(job.get("stage"), stages)
            needs = [job.get("needs"), *(rule.get("needs") for rule in flattened(job.get("rules")))]
            for written in (job.get("extends"), job.get("dependencies"), *needs):
                for each in flattened(written):
                    use(each.get("job") or each)
    _parameters(reading)


def _parameters(reading: Reading) -> None:
    pipeline = reading.pipeline
    inputs = {symbol.span for symbol in pipeline.symbols if symbol.kind is SymbolKind.INPUT}
    symbols = {
        name: reading.define(SymbolKind.PARAMETER, name, parameter.span, parameter.span)
        for name, parameter in pipeline.parameters.items()
        if parameter.span not in inputs
    }
    for source in pipeline.sources if symbols else ():
        for use in re.finditer(r"(?:\$(?:\{[!#]?)?(?:[eE]nv:)?|%)(\w+)", source.text):
            if use[1] in symbols:
                reading.use(symbols[use[1]], Span(source, *use.span(1)))
