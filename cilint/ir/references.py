"""Values that are not known from the files alone."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    FACT = "fact"  # why and on what the pipeline runs; the constants below are all of them
    PARAMETER = "parameter"  # one of `Pipeline.parameters`, however it is read
    VARIABLE = "variable"  # an environment variable that the platform, the site or the machine sets
    SECRET = "secret"  # an environment variable that holds a credential
    RUNTIME = "runtime"  # set by an earlier step's `Capture` or `Assign`
    UNKNOWN = "unknown"  # beyond the reader; the name is the code that computes it


class Transform(NamedTuple):
    """An operation on a string, named as in Groovy: `trim`, `toLowerCase`, `replace`, `take`..."""

    name: str
    arguments: tuple[str | int, ...] = ()


class Reference(NamedTuple):
    """A value that is a string or unset. Booleans are `true` and `false`."""

    kind: Kind
    name: str
    transforms: tuple[Transform, ...] = ()

    def transformed(self, name: str, *arguments: str | int) -> "Reference":
        return self._replace(transforms=(*self.transforms, Transform(name, arguments)))


EVENT = Reference(Kind.FACT, "event")  # one of EVENTS
BRANCH = Reference(Kind.FACT, "branch")  # unset for tags and merge requests
TAG = Reference(Kind.FACT, "tag")
REQUEST = Reference(Kind.FACT, "request")  # the merge request's number; set exactly when the event is MERGE_REQUEST
SOURCE_BRANCH = Reference(Kind.FACT, "source-branch")  # set with REQUEST
TARGET_BRANCH = Reference(Kind.FACT, "target-branch")  # set with REQUEST
REF_NAME = Reference(Kind.FACT, "ref-name")  # whichever of BRANCH, TAG and SOURCE_BRANCH is set
DEFAULT_BRANCH = Reference(Kind.FACT, "default-branch")  # always set
RESULT = Reference(Kind.RUNTIME, "result")  # the run's `Result` so far

MERGE_REQUEST = "merge_request_event"
# GitLab's names, which cover Jenkins' causes: a timer is `schedule`, a user `web`, an upstream job `pipeline`.
EVENTS = (
    "push",
    MERGE_REQUEST,
    "schedule",
    "web",
    "api",
    "trigger",
    "pipeline",
    "parent_pipeline",
    "external",
    "external_pull_request_event",
    "chat",
    "webide",
    "ondemand_dast_scan",
    "ondemand_dast_validation",
    "security_orchestration_policy",
)
