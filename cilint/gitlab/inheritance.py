"""What a job would have inherited, had it not set a key itself."""

from cilint.gitlab.nodes import Mapping, Node
from cilint.gitlab.pipeline import GitLabPipeline


def overridden(pipeline: GitLabPipeline, job: Mapping, key: str) -> list[Node]:
    """The values of its templates, anchors and defaults that the job's own value replaces, nearest first."""
    assert pipeline.tree
    parents = [pipeline.anchored.get(origin.definition) or pipeline.tree.get(origin.name) for origin in job.origins]
    if not job.get("inherit"):
        parents += [pipeline.keyword("default"), pipeline.tree]
    values = dict.fromkeys(parent.get(key) for parent in parents if parent)
    return [value for value in values if value and value is not job.get(key)]
