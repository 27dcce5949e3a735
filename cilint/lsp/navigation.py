"""Definitions, references and the outline."""

from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types

from cilint.ir.pipeline import Pipeline
from cilint.ir.source import Span
from cilint.ir.symbols import Symbol, SymbolKind
from cilint.lsp.positions import Positions

_OUTLINED = {
    SymbolKind.HELPER: types.SymbolKind.Function,
    SymbolKind.PARAMETER: types.SymbolKind.Variable,
    SymbolKind.INPUT: types.SymbolKind.Variable,
    SymbolKind.STAGE: types.SymbolKind.Namespace,
    SymbolKind.JOB: types.SymbolKind.Method,
    SymbolKind.TEMPLATE: types.SymbolKind.Interface,
}


def touches(span: Span, cursor: Span) -> bool:
    """Pipelines that were read at different times hold different `Source`s for one file, so paths are compared."""
    return span.start <= cursor.start <= span.end and span.start < span.end and span.source.path == cursor.source.path


def symbols_at(pipelines: Iterable[Pipeline], cursor: Span) -> list[Symbol]:
    """Those whose name or use is the narrowest under the cursor. A library's step goes before its file."""
    found = [
        ((span.end - span.start, symbol.kind is SymbolKind.FILE), symbol)
        for pipeline in pipelines
        for symbol in pipeline.symbols
        for span in (symbol.span, *symbol.uses)
        if touches(span, cursor)
    ]
    narrowest = min((width for width, _ in found), default=None)
    return list(dict.fromkeys(symbol for width, symbol in found if width == narrowest))


def locations(spans: Iterable[Span], positions: Positions) -> list[types.Location]:
    distinct = {(span.source.path, span.start): span for span in spans}
    return [positions.location(distinct[key]) for key in sorted(distinct)]


def outline(pipeline: Pipeline, path: Path, positions: Positions) -> list[types.DocumentSymbol]:
    symbols = {
        symbol.span.start: symbol
        for symbol in pipeline.symbols
        if symbol.kind in _OUTLINED and symbol.span.source.path == path and symbol.name.strip()
    }
    top: list[types.DocumentSymbol] = []
    enclosing: list[tuple[Span, list[types.DocumentSymbol]]] = []
    for _, symbol in sorted(symbols.items()):
        extent = symbol.extent if symbol.extent.contains(symbol.span) else symbol.span
        while enclosing and not enclosing[-1][0].contains(extent):
            enclosing.pop()
        children: list[types.DocumentSymbol] = []
        ranges = positions.range(extent), positions.range(symbol.span)
        entry = types.DocumentSymbol(symbol.name, _OUTLINED[symbol.kind], *ranges, symbol.kind.value, children=children)
        (enclosing[-1][1] if enclosing else top).append(entry)
        enclosing.append((extent, children))
    return top
