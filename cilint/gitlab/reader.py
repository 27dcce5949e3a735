"""Reads a GitLab configuration into the IR, in the order in which GitLab resolves it."""

from pathlib import Path

from cilint.gitlab import matrix, symbols
from cilint.gitlab.clauses import Clauses, admitted, as_clauses
from cilint.gitlab.comments import opening_comment
from cilint.gitlab.graph import Graph
from cilint.gitlab.includes import Includes, Place
from cilint.gitlab.jobs import JobBuilder
from cilint.gitlab.keywords import DEFAULTS, OLD_DEFAULTS, is_global
from cilint.gitlab.loader import load
from cilint.gitlab.merging import Extension, References
from cilint.gitlab.nodes import Mapping, Missing, Node, Sequence, entries, flattened, plain, string, to_data, to_value
from cilint.gitlab.parameters import declare, under_rules
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.gitlab.reading import MOST_INHERITED, Reading
from cilint.gitlab.structure import check_structure
from cilint.gitlab.validation import Validator
from cilint.gitlab.variables import Scope
from cilint.ir.conditions import TRUE
from cilint.ir.pipeline import Job, Platform, Setting, Unread
from cilint.ir.source import Source
from cilint.ir.steps import Guard
from cilint.project.project import Project

DEEPEST_CHILD = 2
MOST_CHILDREN = 100
DEFAULT_STAGES = ("build", "test", "deploy")
_MOST_LEVELS_ABOVE = 3
_TRIGGER_DEFAULTS = ("interruptible",)


def read(source: Source, project: Project, fragment: bool = False) -> GitLabPipeline:
    pipeline = GitLabPipeline(Platform.GITLAB, source, is_fragment=fragment)
    reading = Reading(pipeline, project)
    includes = Includes(reading, Validator(reading))
    folder = _root_for(source, project)
    includes.read(source, Place(folder))
    _resolve(reading, includes)
    _Children(project, folder).read(pipeline)
    return pipeline


def _root_for(source: Source, project: Project) -> Path:
    """The folder from which the file's local includes are found.

    It is not the project's root if the file belongs to a project inside that one, or if the root was only a guess.
    """
    includes = [each for document in load(source).documents for each in flattened(document.get("include"))]
    paths = [path.lstrip("/") for each in includes if (path := string(each.get("local") or each))]
    if not paths or any(map(project.locate, paths)):
        return project.root
    inner = [source.path.parent] if source.path.name == ".gitlab-ci.yml" else []
    outer = [] if project.is_whole_checkout else project.root.parents[:_MOST_LEVELS_ABOVE]
    found = (folder for folder in (*inner, *outer) if any(project.locate(path, folder) for path in paths))
    return next(found, project.root)


def _resolve(reading: Reading, includes: Includes) -> None:
    pipeline = reading.pipeline
    merged = includes.merged()
    tree = pipeline.tree = References(reading, Extension(reading, merged).apply()).apply()
    pipeline.comment = opening_comment(pipeline.source)
    pipeline.parameters_known = pipeline.is_complete
    pipeline.templates = {name: node for name, node in tree.values.items() if name.startswith(".")}
    pipeline.definitions = _definitions(reading, tree, includes)
    clauses = Clauses(reading)
    scope = _workflow(reading, clauses, declare(reading, tree, clauses))
    pipeline.scope, pipeline.variables = scope, scope.all()
    builder, guards = JobBuilder(reading, tree, scope, clauses), includes.guards()
    jobs = {
        job.name: job
        for name, node in pipeline.definitions.items()
        for job in builder.jobs(name, node, guards.get(name))
    }
    _order(pipeline, tree, list(jobs.values()))
    pipeline.flow = tuple(dict.fromkeys(step for job in pipeline.jobs for step in job.steps))
    pipeline.unreached = builder.unreached()
    check_structure(reading, includes.validator, tree)
    Graph(reading, declared_stages(tree) if _stages_are_certain(pipeline, tree, includes) else None).check()
    symbols.collect(reading, [layer.tree for layer in includes.layers], tree)


def _definitions(reading: Reading, tree: Mapping, includes: Includes) -> dict[str, Mapping]:
    """Each job, with the defaults that it does not override."""
    pipeline = reading.pipeline
    default, varying = pipeline.keyword("default"), includes.varying()
    defaults = {
        name: (tree.keys[name], node) for name in OLD_DEFAULTS if (node := tree.get(name)) and not node.get("script")
    }
    if isinstance(default, Mapping):
        defaults |= {name: (default.keys[name], node) for name in DEFAULTS if (node := default.get(name))}
    found, size, variables = {}, 0, tree.get("variables") or Mapping({}, {}, tree.span)
    for name, job in tree.values.items():
        if is_global(name, job) or name.startswith(".") or not isinstance(job, Mapping | Missing):
            continue
        if size > MOST_INHERITED:
            job = reading.past_limit(tree.keys[name].span)
        if isinstance(job, Missing):
            job = Mapping({}, {}, job.span, unread=(job.unread,))
        unread = job.unread
        if not unread and not pipeline.is_complete and not any(map(job.get, ("script", "trigger", "run"))):
            unread = (Unread("include", name, tree.keys[name].span, "the rest of it is defined out of sight"),)
        for part in (name, *(origin.name for origin in job.origins)) if varying else ():
            if part in varying:
                unread += (
                    Unread("include", part, varying[part], f"`{part}` depends on which conditional includes apply"),
                )
        values, keys = dict(job.values), dict(job.keys)
        for key in _inherited(job, list(defaults)) if size <= MOST_INHERITED else ():
            keys[key], values[key] = defaults[key]
        found[name] = Mapping(values, keys, job.span, job.origins, unread)
        parallel = job.get("parallel")
        size += found[name].size + variables.size * (min(matrix.count(parallel), matrix.MOST_CELLS) if parallel else 1)
    return found


def _inherited(job: Mapping, names: list[str]) -> list[str]:
    inherit = job.get("inherit")
    wanted = inherit.get("default") if inherit else None
    if isinstance(wanted, Sequence) or plain(wanted) is False:
        names = [name for name in names if name in map(string, flattened(wanted))]
    return [name for name in names if not job.get(name) and (name in _TRIGGER_DEFAULTS or not job.get("trigger"))]


def _workflow(reading: Reading, clauses: Clauses, scope: Scope) -> Scope:
    pipeline, workflow = reading.pipeline, reading.pipeline.keyword("workflow")
    if not isinstance(workflow, Mapping):
        return scope
    pipeline.settings += tuple(
        Setting(f"workflow:{name}", to_value(node), workflow.keys[name].entry)
        for name, node in entries(workflow)
        if name not in ("rules", "extends")
    )
    rules = workflow.get("rules")
    if not rules:
        return scope
    pipeline.workflow_clauses = clauses.read(rules, scope)
    pipeline.rules = as_clauses(pipeline.workflow_clauses)
    condition = admitted(pipeline.workflow_clauses)
    pipeline.trigger = None if condition is TRUE else Guard(condition, workflow.keys["rules"].entry)
    pipeline.settings += tuple(
        Setting("workflow:rules:auto_cancel", to_value(node), node.span)
        for rule in flattened(rules)
        if (node := rule.get("auto_cancel"))
    )
    return under_rules(scope, pipeline.workflow_clauses)


def declared_stages(tree: Mapping) -> list[str]:
    written = tree.get("stages")
    names = [name for name in map(string, flattened(written)) if name] if written else DEFAULT_STAGES
    return [".pre", *dict.fromkeys(name for name in names if name not in (".pre", ".post")), ".post"]


def _stages_are_certain(pipeline: GitLabPipeline, tree: Mapping, includes: Includes) -> bool:
    """The entry file's list replaces any other, even one out of sight."""
    written = tree.get("stages")
    if written and (not isinstance(written, Sequence) or not all(map(string, flattened(written)))):
        return False
    if written and written.span.source is pipeline.source and not pipeline.is_fragment and not pipeline.is_child:
        return True
    return pipeline.is_complete and "stages" not in includes.varying()


def _order(pipeline: GitLabPipeline, tree: Mapping, jobs: list[Job]) -> None:
    """Sorts the jobs by stage. A stage that is declared out of sight comes after those that are not."""
    stages: dict[str, list[Job]] = {name: [] for name in declared_stages(tree)[:-1]}
    for job in jobs:
        stages.setdefault(job.path[0], []).append(job)
    stages[".post"] = stages.pop(".post", [])
    pipeline.stages = tuple(stages)
    before: tuple[str, ...] = ()
    for members in filter(None, stages.values()):
        for job in members:
            job.after = before
        pipeline.jobs += members
        before = tuple(job.name for job in members)


def _leads_to(pipeline: GitLabPipeline, other: GitLabPipeline) -> bool:
    below = {*pipeline.children, *pipeline.child_of.values()}
    return pipeline is other or any(_leads_to(child, other) for child in below)


class _Children:
    """Reads each distinct `trigger:include` that has a local file."""

    def __init__(self, project: Project, folder: Path) -> None:
        self.project = project
        self.folder = folder
        self.done: dict[str, GitLabPipeline | None] = {}

    def read(self, parent: GitLabPipeline, ancestors: tuple[GitLabPipeline, ...] = ()) -> None:
        for job in parent.jobs:
            trigger = parent.definitions[job.written_name].get("trigger")
            include = trigger.get("include") if trigger else None
            if not include or len(ancestors) >= DEEPEST_CHILD:
                continue
            key = repr(to_data(include))
            if key not in self.done and len(self.done) >= MOST_CHILDREN:
                parent.unread.append(
                    Unread("limit", job.name, include.span, f"it is past the limit of {MOST_CHILDREN} child pipelines")
                )
                return
            if key not in self.done:
                child = self.done[key] = self.child(parent, include)
                if child:
                    parent.children.append(child)
                    self.read(child, (*ancestors, parent))
            if (child := self.done[key]) and not _leads_to(child, parent):
                parent.child_of[job.name] = child

    def child(self, parent: GitLabPipeline, include: Node) -> GitLabPipeline | None:
        child = GitLabPipeline(Platform.GITLAB, parent.source, is_fragment=parent.is_fragment, is_child=True)
        reading = Reading(child, self.project)
        includes = Includes(reading, Validator(reading))
        includes.include_all(include, Place(self.folder))
        if not child.sources:
            parent.problems += (
                each._replace(rule="missing-child-pipeline") if each.rule == "invalid-include" else each
                for each in child.problems
            )
            return None
        child.source = child.sources[0]
        _resolve(reading, includes)
        return child
