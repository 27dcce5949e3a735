"""What the solver takes for granted."""

from collections.abc import Mapping
from dataclasses import field

from cilint.ir.conditions import Atom, Condition, Equals, all_of, any_of, negate
from cilint.ir.pipeline import Pipeline, Platform
from cilint.ir.references import (
    BRANCH,
    DEFAULT_BRANCH,
    EVENT,
    EVENTS,
    MERGE_REQUEST,
    REF_NAME,
    REQUEST,
    RESULT,
    SOURCE_BRANCH,
    TAG,
    TARGET_BRANCH,
    Kind,
    Reference,
)
from cilint.records import record

# Whether the pipeline is for a branch, a tag or a request. It settles which of the other facts are set.
REF_KIND = Reference(Kind.FACT, "ref-kind")
# Each fact that can be unset: the kinds of ref for which it is set, and the reference that then holds its value.
SET_FOR: Mapping[Reference, tuple[tuple[str, ...], Reference]] = {
    BRANCH: (("branch",), REF_NAME),
    TAG: (("tag",), REF_NAME),
    SOURCE_BRANCH: (("request",), REF_NAME),
    REF_NAME: (("branch", "tag", "request"), REF_NAME),
    REQUEST: (("request",), REQUEST),
    TARGET_BRANCH: (("request",), TARGET_BRANCH),
}
# GitLab has changed paths to compare only for these events, and never for a tag.
EVENTS_WITH_CHANGES = ("push", MERGE_REQUEST, "external_pull_request_event", "parent_pipeline")
NOTHING_TO_COMPARE = any_of(
    all_of(*(negate(Equals(EVENT, event)) for event in EVENTS_WITH_CHANGES)), negate(Equals(TAG, None))
)
_USUAL_FACTS = {DEFAULT_BRANCH: "main", REF_NAME: "main", TARGET_BRANCH: "main", REQUEST: "1"}


@record
class World:
    choices: dict[Reference, tuple[str, ...]] = field(default_factory=dict)  # all that each can be
    defaults: dict[Reference, str] = field(default_factory=dict)  # what a witness keeps to where it can
    request_events: tuple[str, ...] = (MERGE_REQUEST,)  # what can start a pipeline for a merge request
    may_lack_ref: bool = False

    @classmethod
    def of(cls, *pipelines: Pipeline) -> "World":
        """Every scenario of any of the pipelines."""
        world = cls()
        for name in dict.fromkeys(name for pipeline in pipelines for name in pipeline.parameters):
            declared = [pipeline.parameters[name] for pipeline in pipelines if name in pipeline.parameters]
            reference = Reference(Kind.PARAMETER, name)
            if all(parameter.choices for parameter in declared):
                offered = (choice for parameter in declared for choice in parameter.choices or ())
                world.choices[reference] = tuple(dict.fromkeys(offered))
            default = declared[0].default
            if default is not None and default.literal is not None:
                world.defaults[reference] = default.literal
        if all(pipeline.platform is Platform.JENKINS for pipeline in pipelines):
            # A person or a timer can build a request, and a job outside a multibranch project has no ref.
            world.request_events, world.may_lack_ref = EVENTS, True
        elif all(pipeline.platform is Platform.GITLAB and _may_be_child(pipeline) for pipeline in pipelines):
            world.request_events = (MERGE_REQUEST, "parent_pipeline")
        return world

    def domain(self, reference: Reference) -> tuple[str, ...] | None:
        """All that an untransformed reference can be, if there is a list."""
        if reference == EVENT:
            return self.choices.get(EVENT, EVENTS)
        if reference == REF_KIND:
            return ("branch", "tag", "request", "none")[: 3 + self.may_lack_ref]
        return self.choices.get(reference)

    def usual(self, reference: Reference) -> str | None:
        domain = self.domain(reference)
        value = self.defaults.get(reference, _USUAL_FACTS.get(reference))
        if reference.kind is Kind.RUNTIME:  # all goes well
            value = "SUCCESS" if reference == RESULT else "0" if reference.name.startswith("status of") else None
        return domain[0] if domain and value not in domain else value


_FOR_REQUEST = Equals(EVENT, MERGE_REQUEST)


def by_request(atom: Atom) -> Condition:
    """On Jenkins a test for a merge request also holds when a timer or a person builds one."""
    return negate(Equals(REQUEST, None, atom.span)) if atom == _FOR_REQUEST else atom


def _may_be_child(pipeline: Pipeline) -> bool:
    return pipeline.is_fragment or any("parent_pipeline" in source.text for source in pipeline.sources)
