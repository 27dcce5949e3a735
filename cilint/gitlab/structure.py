"""Validates the top level and each job as a whole."""

from cilint.gitlab import keywords, matrix
from cilint.gitlab.formats import NODE_FORMS
from cilint.gitlab.nodes import Mapping, Node, Scalar, flattened, is_known, plain, string
from cilint.gitlab.reading import Reading, name_span
from cilint.gitlab.validation import Validator
from cilint.ir.problems import Related
from cilint.spelling import near_miss

LONGEST_JOB_NAME = 255
_WORK = ("script", "run", "trigger")


def check_structure(reading: Reading, validator: Validator, tree: Mapping) -> None:
    pipeline = reading.pipeline
    for name, node in tree.values.items():
        key = tree.keys[name]
        if keywords.is_global(name, node):
            if node.get("script") and name != "variables":
                reading.report(
                    "invalid-key", f"`{name}` is a keyword, so it cannot name a job. Rename the job.", key.span
                )
            elif tree.get(name):
                validator.check(node, keywords.GLOBALS[name], name, pipeline.is_complete)
        elif name.startswith("."):
            if _is_blank(node) and pipeline.is_complete:
                reading.report(
                    "invalid-value",
                    f"GitLab refuses the empty template `{name}`. Remove it, or give it a key.",
                    key.span,
                )
        elif name in pipeline.definitions and _is_job(reading, key, pipeline.definitions[name]):
            _check_job(reading, validator, key, pipeline.definitions[name])
        elif name not in pipeline.definitions:
            _not_a_job(reading, key)
    _check_defaults(reading, tree)
    _check_cycles(reading)
    name = pipeline.source.path.name
    is_library = pipeline.templates and not name.startswith(".gitlab-ci") and not pipeline.is_child
    if not pipeline.definitions and pipeline.is_complete and not pipeline.problems and not is_library:
        message = "The configuration has no job. GitLab needs at least one whose name does not start with a dot."
        reading.report("invalid-configuration", message, next(iter(tree.keys.values()), tree).span)


def _is_blank(node: Node) -> bool:
    if isinstance(node, Scalar):
        return is_known(node) and (node.value is False or not node.string.strip())
    return node.size == 1 and node.depth == 1 and not getattr(node, "unread", ())


def _not_a_job(reading: Reading, key: Scalar) -> None:
    name = key.string
    if name == "types":
        reading.report("invalid-key", "GitLab no longer has `types`. Use `stages`.", key.span)
    elif is_known(key):
        advice = "A job is a mapping with `script`; other data needs a name that starts with a dot."
        if name in keywords.JOB.keywords():
            advice = "It belongs in a job" + (", or under `default`." if name in keywords.DEFAULTS else ".")
        reading.misspelt(
            "invalid-key", f"`{name}` is neither a job nor a top-level keyword.", key, keywords.GLOBALS, advice=advice
        )


def _is_job(reading: Reading, key: Scalar, job: Mapping) -> bool:
    """Reports a mapping that does no work."""
    if any(map(job.get, _WORK)) or any(
        need.get("pipeline") and not need.get("job") for need in flattened(job.get("needs"))
    ):
        return True
    name = key.string
    if any(near_miss(each, _WORK) for each in job.values):
        return True  # the misspelt key is reported
    if job.unread or not reading.pipeline.is_complete:
        return not near_miss(name, keywords.GLOBALS) and name != "spec"
    if name == "spec":
        reading.report(
            "invalid-configuration", "A `spec` header must come first, and end with a line of `---`.", key.span
        )
        return False
    advice = "Give it one, or start its name with a dot to make it a template."
    reading.misspelt(
        "missing-key", f"The job `{name}` has no `script` or `trigger`.", key, keywords.GLOBALS, advice=advice
    )
    return not near_miss(name, keywords.GLOBALS) and any(each in keywords.JOB.keywords() for each in job.values)


def _check_job(reading: Reading, validator: Validator, key: Scalar, job: Mapping) -> None:
    whole = reading.pipeline.is_complete and not job.unread
    validator.mapping(job, keywords.TRIGGER_JOB if job.get("trigger") else keywords.JOB, "", whole)
    if not isinstance(key.value, str):
        validator.refuse(key.written, "is not a string to YAML, so it cannot name a job. Put it in quotes", key)
    if job.get("rules") and not any(unread.reason.endswith("apply") for unread in job.unread):
        for name in ("only", "except", "start_in"):
            if job.get(name):
                message = f"`{name}` cannot be used together with `rules`. Say the same in a rule."
                reading.report(
                    "invalid-key", message, job.keys[name].span, Related(job.keys["rules"].span, "the rules")
                )
    elif not job.unread and (fault := NODE_FORMS["rule"](job)):
        validator.refuse("", f"job {fault[1]}", fault[0])
    pages = job.get("pages")
    is_pages = plain(pages) is not False and (pages or key.string == "pages")
    if job.get("publish") and ((whole and not is_pages) or (pages and pages.get("publish"))):
        reading.report("invalid-key", "`publish` works only in a Pages job, and only once.", job.keys["publish"].span)
    _check_parallel(reading, key, job)
    artifacts = job.get("artifacts")
    for path in flattened(artifacts.get("paths")) if artifacts and artifacts.get("expose_as") else ():
        if "*" in (string(path) or ""):
            validator.refuse("artifacts:paths", "cannot hold `*` when there is an `expose_as`", path)


def _check_parallel(reading: Reading, key: Scalar, job: Mapping) -> None:
    parallel, longest = job.get("parallel"), len(key.string)
    if isinstance(parallel, Mapping) and parallel.get("matrix"):
        if (count := matrix.count(parallel)) > matrix.MOST_CELLS:
            shown = count if count < 10**9 else "over a billion"
            message = f"This matrix makes {shown} jobs, and GitLab's limit is {matrix.MOST_CELLS}."
            reading.report("size-limit", message, parallel.keys["matrix"].span)
        longest = matrix.longest_name(key.string, parallel)
    if longest > LONGEST_JOB_NAME:
        message = f"A job's name, with its matrix values, is past GitLab's limit of {LONGEST_JOB_NAME} characters."
        reading.report("size-limit", message, name_span(key))


def _check_defaults(reading: Reading, tree: Mapping) -> None:
    default = reading.pipeline.keyword("default")
    for name in keywords.OLD_DEFAULTS:
        if isinstance(default, Mapping) and tree.get(name) and default.get(name):
            message = f"`{name}` is set both at the top level and under `default`. Keep the one under `default`."
            reading.report(
                "invalid-key", message, tree.keys[name].span, Related(default.keys[name].span, "the other one")
            )


def _check_cycles(reading: Reading) -> None:
    """GitLab refuses variables that are defined by one another. One that names itself is left alone."""
    for circle, text in reading.pipeline.scope.circles.values():
        reading.report(
            "invalid-value", f"These variables are defined by one another: {' -> '.join(circle)}.", text.span
        )
