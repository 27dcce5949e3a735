"""What the passes over one pipeline share, and how they report."""

from collections.abc import Iterable

from cilint.gitlab.loader import YamlFile, load
from cilint.gitlab.nodes import Missing, Scalar
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.pipeline import Unread
from cilint.ir.problems import Edit, Fix, Problem, Related, Severity
from cilint.ir.source import Source, Span
from cilint.ir.symbols import Symbol, SymbolKind
from cilint.project.project import Project
from cilint.spelling import near_miss

MOST_INHERITED = 300_000  # values in all the jobs together, with all that each inherits
MOST_SUGGESTIONS = 200  # each one compares a name with all the others


class Reading:
    def __init__(self, pipeline: GitLabPipeline, project: Project) -> None:
        self.pipeline = pipeline
        self.project = project
        self._reported: set[tuple[str, Span, str]] = set()
        self._symbols: dict[tuple[SymbolKind, Span], Symbol] = {}
        self._uses: set[tuple[Symbol, Span]] = set()
        self._limit: Missing | None = None
        self._files: dict[Source, YamlFile] = {}

    def open(self, source: Source) -> YamlFile:
        if source not in self._files:
            file = self._files[source] = load(source)
            self.pipeline.files.append(file)
            self.pipeline.sources.append(source)
            self.pipeline.anchored.update(file.anchored)
            self.pipeline.problems.extend(file.problems)
            self.pipeline.unread.extend(file.unread)
            self.pipeline.symbols.extend(file.anchors)
        return self._files[source]

    def report(
        self,
        rule: str,
        message: str,
        span: Span,
        *related: Related,
        fix: Fix | None = None,
        severity: Severity | None = None,
    ) -> None:
        if (rule, span, message) not in self._reported:
            self._reported.add((rule, span, message))
            self.pipeline.problems.append(Problem(message, span, related, fix, severity, rule))

    def misspelt(
        self, rule: str, message: str, name: Scalar, known: Iterable[str], *related: Related, advice: str = ""
    ) -> None:
        """Reports a name that is not among the known ones, with the one that was probably meant."""
        other = near_miss(name.string, known) if len(self._reported) < MOST_SUGGESTIONS else None
        if other:
            self.report(rule, f"{message} Did you mean `{other}`?", name.span, *related, fix=renaming(name, other))
        else:
            self.report(rule, f"{message} {advice}".rstrip(), name.span, *related)

    def skip(self, kind: str, name: str, span: Span, reason: str) -> Missing:
        """Records a part of the pipeline that is out of sight."""
        unread = Unread(kind, name, span, reason)
        if ("", span, name) not in self._reported:
            self._reported.add(("", span, name))
            self.pipeline.unread.append(unread)
        return Missing(unread)

    def past_limit(self, span: Span) -> Missing:
        """For a job that is not read, since those before it are past MOST_INHERITED."""
        if not self._limit:
            reason = f"with what they inherit, the jobs are past the limit of {MOST_INHERITED:,} values"
            self._limit = self.skip("limit", "the jobs from here on", span, reason)
        return self._limit

    def define(self, kind: SymbolKind, name: str, span: Span, extent: Span) -> Symbol:
        if (kind, span) not in self._symbols:
            self._symbols[kind, span] = Symbol(kind, name, span, extent)
            self.pipeline.symbols.append(self._symbols[kind, span])
        return self._symbols[kind, span]

    def use(self, symbol: Symbol, span: Span) -> None:
        if (symbol, span) not in self._uses:
            self._uses.add((symbol, span))
            symbol.uses.append(span)


def name_span(name: Scalar) -> Span:
    """The scalar without its quotes."""
    source, start, end = name.span
    return Span(source, start + 1, end - 1) if source.text[start : start + 1] in ("'", '"') else name.span


def renaming(name: Scalar, other: str) -> Fix | None:
    """The fix for a misspelt name, if it is written out in one piece."""
    span = name_span(name)
    if span.text != name.string or set(other) & set("'\"\\#,[]{}\n") or ": " in other:
        return None
    return Fix(f"Change to `{other}`", (Edit(span, other),))
