"""Changes to what cannot be followed. Two unknowns are the same only if all that goes into them is."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from cilint.analysis.diff.differences import WHOLE_PIPELINE, Change, Difference, Pair
from cilint.analysis.diff.side import Side, open_parts
from cilint.analysis.outline import Aspect
from cilint.analysis.reasons import Reason
from cilint.analysis.view import tidy_code
from cilint.gitlab.nodes import flattened, to_data
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir import steps as ir
from cilint.ir.conditions import TRUE, Atom, Condition, Opaque, all_of, any_of, atoms
from cilint.ir.describe import quote_code
from cilint.ir.pipeline import Job, Unread
from cilint.ir.references import Kind
from cilint.ir.scenario import subjects_of
from cilint.ir.source import Span
from cilint.ir.text import Hole
from cilint.jenkins.pipeline import JenkinsPipeline

if TYPE_CHECKING:
    from cilint.analysis.diff.slices import Slices

# The keys of a job that are compared in full even when the rest of the job is out of sight.
_MODELLED = ("extends", "rules", "only", "except", "script", "before_script", "after_script", "variables", "tags")
_INHERITED = ("default", "stages", "workflow", "image", "services", "cache", "before_script", "after_script")

Hidden = dict[str, tuple[Hashable, Span]]  # by what it is called: all that is known of it, and where that is


class Unknowns:
    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new

    def out_of_sight(self, notes: list[Reason]) -> Iterator[Difference]:
        """Changes to what is not read, or to what it may use. Whatever is not read on both sides gets a note."""
        old, new = _unread(self.old), _unread(self.new)
        for name, (known, span) in (old | new).items():
            if name in old and name in new and old[name][0] == known:
                notes.append(Reason(f"{name} was not read, and is taken to be the same on both sides", span))
            else:
                how = "has changed" if name in old and name in new else "is new" if name in new else "is gone"
                yield self._difference(WHOLE_PIPELINE, f"{name}, which was not read, {how}", span)
        if any(unread.kind == "include" for unread in self.new.pipeline.unread):
            old, new = _offered(self.old), _offered(self.new)
            for name, (known, span) in (old | new).items():
                if name not in old or name not in new or old[name][0] != known:
                    is_local_matter = name.startswith("template") and self._is_used_here(
                        name.split()[-1], name in old and name in new
                    )
                    if not is_local_matter:
                        yield self._difference(
                            WHOLE_PIPELINE, f"{name} has changed, and jobs that were not read may use it", span
                        )

    def _is_used_here(self, template: str, is_on_both_sides: bool) -> bool:
        """Whether a template that came or went is one that the files in sight use."""
        symbols = (symbol for side in (self.old, self.new) for symbol in side.pipeline.symbols)
        return not is_on_both_sides and any(symbol.name == template and symbol.uses for symbol in symbols)

    def within(self, pair: Pair, both: Condition, is_same: bool) -> Iterator[Difference]:
        (old,), (new,) = pair
        if is_same and _partly_read(self.old, old) != _partly_read(self.new, new):
            yield self._difference(pair, "has changed, and part of it was not read", new.span, both)
        if not isinstance(self.old.pipeline, JenkinsPipeline) or not (before := _unknown_code(self.old, old)):
            return
        if [source.text for source in self.old.pipeline.sources] == [
            source.text for source in self.new.pipeline.sources
        ]:
            return
        reported: set[Span] = set()
        for code, (spans, when) in _unknown_code(self.new, new).items():
            if code in before:
                was, now = _behind(self._slices[0], old, before[code][0]), _behind(self._slices[1], new, spans)
                changed = [span for shape, span in now.items() if shape not in was] or [
                    span for shape, span in was.items() if shape not in now
                ]
                if changed and changed[0] not in reported:
                    reported.add(changed[0])
                    summary = (
                        f"uses {quote_code(code)}, which cannot be followed, and code that goes into it has changed"
                    )
                    yield self._difference(pair, summary, changed[0], all_of(both, when))

    @cached_property
    def _slices(self) -> list["Slices"]:
        from cilint.analysis.diff.slices import Slices

        pipelines = (self.old.pipeline, self.new.pipeline)
        return [Slices(pipeline.modules) for pipeline in pipelines if isinstance(pipeline, JenkinsPipeline)]

    def _difference(self, pair: Pair, summary: str, span: Span, when: Condition = TRUE) -> Difference:
        return Difference(
            pair, Aspect.UNKNOWN, Change.CHANGED, all_of(self.old.circumstances.given, when), summary, span=span
        )


def _behind(slices: "Slices", job: Job, spans: list[Span]) -> dict[int, Span]:
    calls = frozenset(step.span for step, _ in ir.walk(job.steps) if isinstance(step, ir.Call))
    return {shape: place for span in dict.fromkeys(spans) for shape, place in slices.behind(span, calls).items()}


def _unknown_code(side: Side, job: Job) -> dict[str, tuple[list[Span], Condition]]:
    """Each piece of code in the job that was not followed, where it stands, and when it matters."""
    parts: list[tuple[Condition, Atom | Hole]] = [(TRUE, atom) for atom in atoms(side.presence(job))]
    parts += [(line.condition if isinstance(part, Hole) else TRUE, part) for line, part in open_parts(side.lines(job))]
    found: dict[str, tuple[list[Span], Condition]] = {}
    for when, part in parts:
        references = (part.reference,) if isinstance(part, Hole) else subjects_of(part)
        codes = (
            [part.code] if isinstance(part, Opaque) else [each.name for each in references if each.kind is Kind.UNKNOWN]
        )
        for code in codes:
            spans, before = found.get(code, ([], when))
            found[code] = ([*spans, *filter(None, [part.span])], any_of(before, when))
    return found


def _unread(side: Side) -> Hidden:
    found: Hidden = {}
    for unread in side.pipeline.unread:
        name = f"{unread.kind} {unread.name}" if unread.kind in ("include", "library") else unread.name
        found[name] = ((found.get(name, (None,))[0], _all_known_of(side, unread)), unread.span)
    return found


def _all_known_of(side: Side, unread: Unread) -> Hashable:
    pipeline = side.pipeline
    if unread.kind not in ("include", "library"):
        return tuple(source.text for source in pipeline.sources)
    files = pipeline.files if isinstance(pipeline, GitLabPipeline) else []
    entries = [entry for file in files for document in file.documents for entry in flattened(document.get("include"))]
    for entry in entries:
        if entry.span.contains(unread.span):
            passed_down = [to_data(each.get("inputs")) for each in entries] if "$[[" in entry.span.text else []
            return _canonical([to_data(entry), passed_down])
    return tidy_code(unread.span.text)


def _canonical(data: object) -> Hashable:
    if isinstance(data, dict):
        return frozenset((key, _canonical(value)) for key, value in data.items())
    return tuple(map(_canonical, data)) if isinstance(data, list) else repr(data)


def _offered(side: Side) -> Hidden:
    """What the jobs of an outside include inherit, or can extend."""
    pipeline = side.pipeline
    if not isinstance(pipeline, GitLabPipeline) or pipeline.tree is None:
        return {}
    found: Hidden = {
        f"`{key}`": (_canonical(to_data(node)), node.span) for key in _INHERITED if (node := pipeline.tree.get(key))
    }
    for name, text in pipeline.variables.items():
        if name not in side.circumstances.settings:
            found[f"variable {name}"] = (side.text(text).key, text.span)
    return found | {
        f"template {name}": (_canonical(to_data(node)), node.span) for name, node in pipeline.templates.items()
    }


def _partly_read(side: Side, job: Job) -> Hashable:
    if not job.unread or not isinstance(side.pipeline, GitLabPipeline):
        return None
    definition = side.pipeline.definitions[job.written_name]
    keys = {key: None if key in _MODELLED else to_data(node) for key, node in definition.values.items()}
    return tuple(unread.name for unread in job.unread), _canonical(keys)
