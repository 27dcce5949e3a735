"""Which templates no job can reach."""

import re
from bisect import bisect_right
from collections import defaultdict

from cilint.gitlab.nodes import flattened
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.source import Source, Span
from cilint.ir.symbols import Symbol, SymbolKind
from cilint.project.project import Project

MOST_SEARCHED_FILES = 2000


def dead_templates(pipeline: GitLabPipeline, project: Project) -> dict[Symbol, list[Span]]:
    """Each with its uses, all of which are in other dead templates. Empty if code out of sight may use them."""
    if not pipeline.is_complete or not pipeline.definitions or generates_children(pipeline):
        return {}
    templates = [symbol for symbol in pipeline.symbols if symbol.kind is SymbolKind.TEMPLATE]
    by_source: dict[Source, list[Symbol]] = defaultdict(list)
    for template in sorted(templates, key=lambda symbol: symbol.extent.start):
        by_source[template.extent.source].append(template)

    def holder(span: Span) -> Symbol | None:
        others = by_source[span.source]
        index = bisect_right(others, span.start, key=lambda symbol: symbol.extent.start) - 1
        return others[index] if index >= 0 and others[index].extent.contains(span) else None

    uses = {template: list(template.uses) for template in templates}
    for anchor in pipeline.symbols:
        if anchor.kind is SymbolKind.ANCHOR and (owner := holder(anchor.span)):
            uses[owner] += anchor.uses
    used_by: dict[Symbol | None, list[Symbol]] = defaultdict(list)
    for template, spans in uses.items():
        for span in spans:
            used_by[holder(span)].append(template)

    def bring_to_life(pending: list[Symbol]) -> None:
        while pending:
            if uses.pop(live := pending.pop(), None) is not None:
                pending += used_by[live]

    bring_to_life(used_by[None])
    bring_to_life(_named_elsewhere(list(uses), pipeline, project) if uses else [])
    # A file with inputs is written for other projects to include.
    reusable = {symbol.span.source for symbol in pipeline.symbols if symbol.kind is SymbolKind.INPUT} - {
        pipeline.source
    }
    return {
        template: [span for span in spans if not template.extent.contains(span)]
        for template, spans in uses.items()
        if template.span.source not in reusable
    }


def _named_elsewhere(templates: list[Symbol], pipeline: GitLabPipeline, project: Project) -> list[Symbol]:
    """A pipeline under a name that no search finds may include the same files, so every YAML file has a say."""
    paths = sorted(
        (path for path in project.paths if path.endswith((".yml", ".yaml"))), key=lambda path: path.count("/")
    )
    words: set[str] = set()
    for source in filter(None, map(project.find, paths[:MOST_SEARCHED_FILES])):
        if source not in pipeline.sources and ("extends" in source.text or "!reference" in source.text):
            words.update(
                word.strip()
                for word in re.findall(r"""(?m)(?:extends:|^ *-|[\[,]) *["']?(\.[^\n,\]"'#]+)""", source.text)
            )
    return [template for template in templates if template.name in words]


def generates_children(pipeline: GitLabPipeline) -> bool:
    """A generated pipeline may include any of the project's files."""
    triggers = filter(None, (job.get("trigger") for job in pipeline.definitions.values()))
    return any(include.get("artifact") for trigger in triggers for include in flattened(trigger.get("include")))


def commented_use(pipeline: GitLabPipeline, template: Symbol) -> Span | None:
    anchors = re.findall(r"(?<=[:-] )&([\w-]+)", template.extent.text)[:20]
    names = "|".join(map(re.escape, (template.name, *(f"*{anchor}" for anchor in anchors))))
    for source in pipeline.sources:
        if use := re.search(
            rf"""(?m)#[ \t#]*(?:-|extends:|<<:|\w+: )[^\n]{{0,80}}?(?<![\w.-])({names})(?![\w:.-])""", source.text
        ):
            return Span(source, *use.span(1))
    return None
