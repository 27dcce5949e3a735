"""Every keyword of a GitLab configuration, by position. Validation and the language server both read this."""

from collections.abc import Iterable

from cilint.gitlab.nodes import Node
from cilint.gitlab.shapes import (
    ANYTHING,
    BOOLEAN,
    INTEGER,
    NAME,
    SCALAR,
    STRING,
    STRINGS,
    Shape,
    list_of,
    mapping,
    one_of,
    one_or_list,
    table_of,
)

_NESTING = 10
_OUTCOME = one_of("on_success on_failure always")
_SCRIPT = one_or_list(STRING(form="command"), nesting=_NESTING)
_EXIT_CODES = one_or_list(INTEGER)
_PATTERNS = list_of(STRING, most=50)
_START_IN = STRING("How long a delayed job waits, up to a week.", form="delay")

_VARIABLE_KEYS = {"value": SCALAR("The value."), "expand": BOOLEAN("With false, a `$` in the value stays as it is.")}
_VARIABLES = table_of(SCALAR | mapping(_VARIABLE_KEYS), form="variable names")
_PLAIN_VARIABLES = table_of(SCALAR, form="variable names")
_OFFERED = {
    "description": (STRING | INTEGER)("Offers the variable on the form that starts a pipeline."),
    "options": STRINGS("The values that the form offers. `value` must be one of them."),
}

_IMAGE_KEYS = {
    "name": NAME("The image, with its registry and tag."),
    "entrypoint": STRINGS("Replaces the image's entry point."),
    "docker": mapping({"platform": NAME("Such as `arm64`."), "user": NAME("The user in the container.")})(
        "Options for the Docker executor."
    ),
    "kubernetes": mapping({"user": (NAME | INTEGER)("`UID` or `UID:GID`.")})("Options for the Kubernetes executor."),
    "pull_policy": one_or_list(one_of("always never if-not-present"), filled=True)("When the runner pulls the image."),
}
_SERVICE_KEYS = {
    "alias": STRING("Further host names for the service."),
    "command": _SCRIPT("Replaces the image's command."),
    "variables": _PLAIN_VARIABLES("Variables for the service alone."),
}

_KEY_FILES = list_of(STRING, filled=True, most=2)
_CACHE_KEY = mapping(
    {
        "files": _KEY_FILES("The key changes when the content of one of these files does."),
        "files_commits": _KEY_FILES("The key changes when a commit touches one of these files."),
        "prefix": STRING("Goes before the computed key.", form="cache key"),
    },
    required=("files|files_commits",),
    exclusive=(("files", "files_commits"),),
)
_CACHE = mapping(
    {
        "key": (STRING(form="cache key") | _CACHE_KEY)("Jobs with one key share a cache."),
        "paths": STRINGS("What is cached."),
        "policy": STRING("Whether the job downloads the cache, uploads it or both.", form="cache policy"),
        "when": _OUTCOME("After which outcome the cache is saved."),
        "untracked": BOOLEAN("Caches every file that git does not track."),
        "unprotect": BOOLEAN("Shares the cache between protected and other branches."),
        "fallback_keys": list_of(STRING, most=5)("Keys to try when there is no cache for `key`."),
    }
)

_REPORT_KINDS = """accessibility annotations api_fuzzing browser_performance cluster_image_scanning codequality
    container_scanning coverage_fuzzing cyclonedx dast dependency_scanning license_scanning load_performance lsif
    metrics performance repository_xray requirements requirements_v2 sarif sast secret_detection terraform"""
_FILES = one_or_list(STRING)("The files of this report.")
_REPORTS = dict.fromkeys(_REPORT_KINDS.split(), _FILES) | {
    "junit": _FILES("Test results. GitLab shows them, and they never fail the job."),
    "dotenv": _FILES("Variables for the scripts of later jobs. Rules never see them."),
    "coverage_report": mapping(
        {"coverage_format": one_of("cobertura jacoco")("The file's format."), "path": NAME("The file.")},
        required=("coverage_format", "path"),
    )("Line coverage, shown in merge requests."),
}
_ARTIFACTS = mapping(
    {
        "paths": STRINGS("The files to keep, relative to the project's folder."),
        "exclude": STRINGS("Files among `paths` to leave out."),
        "untracked": BOOLEAN("Keeps every file that git does not track."),
        "when": _OUTCOME("After which outcome the files are kept; by default only after success."),
        "name": STRING("The archive's name."),
        "expire_in": STRING("How long the files are kept, or `never`.", form="expiry"),
        "expose_as": STRING("Links the files from merge requests under this title.", form="title", most=100),
        "public": BOOLEAN("With false, only members may download the files."),
        "access": one_of("all developer maintainer none")("Who may download the files."),
        "reports": mapping(_REPORTS)("Files that GitLab reads. They are uploaded whatever the outcome."),
    },
    exclusive=(("access", "public"),),
    implies=(("expose_as", "paths"),),
)

_FAILURES = """always unknown_failure script_failure api_failure stuck_or_timeout_failure runner_system_failure
    missing_dependency_failure runner_unsupported stale_schedule job_execution_timeout archived_failure
    unmet_prerequisites scheduler_failure data_integrity_failure forward_deployment_failure user_blocked
    project_deleted ci_quota_exceeded
    pipeline_loop_detected no_matching_runner trace_size_exceeded builds_disabled environment_creation_failure
    deployment_rejected failed_outdated_deployment_job protected_environment_failure insufficient_bridge_permissions
    downstream_bridge_project_not_found invalid_bridge_trigger upstream_bridge_project_not_found
    insufficient_upstream_permissions bridge_pipeline_is_child_pipeline downstream_pipeline_creation_failed
    secrets_provider_not_found reached_max_descendant_pipelines_depth ip_restriction_failure
    reached_max_pipeline_hierarchy_size reached_downstream_pipeline_trigger_rate_limit duo_workflow_not_allowed
    job_router_failure job_token_expired stuck_pending_with_matching_runners stuck_pending_no_matching_runners
    no_updates_running no_updates_canceling runner_configuration_error runner_external_dependency_failure
    runner_interrupted server_timeout_running server_timeout_canceling"""
_RETRIES = INTEGER("How many more times the job may run.", bounds=(0, 2))
_RETRY_KEYS = {
    "max": _RETRIES(types=("integer", "string"), form="digits"),
    "when": one_or_list(one_of(_FAILURES))("The kinds of failure that are retried."),
    "exit_codes": _EXIT_CODES("The exit codes that are retried."),
}

DEFAULTS = {
    "before_script": _SCRIPT("Commands that run before `script`, in the same shell."),
    "after_script": _SCRIPT("Commands that run in a new shell when `script` has ended. Their failure is ignored."),
    "hooks": mapping({"pre_get_sources_script": _SCRIPT("Commands that run before the checkout.")})(
        "Commands for the runner's own phases."
    ),
    "image": (NAME | mapping(_IMAGE_KEYS, required=("name",)))("The container image in which the job runs."),
    "services": list_of(NAME | mapping(_IMAGE_KEYS | _SERVICE_KEYS, required=("name",)), nesting=_NESTING)(
        "Containers that run beside the job."
    ),
    "cache": one_or_list(_CACHE, nesting=_NESTING, form="caches")(
        "Files that may be kept from one job or pipeline to the next."
    ),
    "artifacts": _ARTIFACTS("Files that are kept when the job ends, and passed to later jobs."),
    "tags": list_of(STRING, most=49, nesting=_NESTING)("A runner takes the job only if it has all of these tags."),
    "timeout": STRING("How long the job may run, such as `2h 30m`.", form="timeout"),
    "retry": (_RETRIES | mapping(_RETRY_KEYS))("Runs a failed job again, at most twice."),
    "interruptible": BOOLEAN("A newer pipeline for the same branch may cancel the job."),
    "id_tokens": table_of(
        mapping(
            {"aud": one_or_list(STRING)("The token's audience."), "target_audience": NAME("The final audience.")},
            required=("aud",),
        )
    )("Variables that hold OpenID Connect tokens."),
    "identity": one_of("google_cloud")("Signs the job in to a cloud provider."),
}

_MATRIX = list_of(table_of(one_or_list(STRING | INTEGER), filled=True, form="axes"))(
    "Each entry gives one job for each combination of its values."
)
_NEED_KEYS = {
    "job": NAME("The job to wait for."),
    "artifacts": BOOLEAN("With false, its artifacts are not downloaded."),
    "optional": BOOLEAN("With true, the pipeline may lack that job."),
    "parallel": mapping({"matrix": _MATRIX}, required=("matrix",))("Only these cells of that job's matrix."),
}
_OUTSIDE_NEED_KEYS = {
    "pipeline": NAME("Another pipeline, by its number, or a project whose status is mirrored."),
    "project": NAME("Another project, whose artifacts are downloaded."),
    "ref": NAME("The branch or tag in that project."),
}


def _needs(entry: Shape) -> Shape:
    return entry | list_of(NAME | entry, nesting=_NESTING)


_NEED = mapping(
    _NEED_KEYS | _OUTSIDE_NEED_KEYS,
    required=("job|pipeline",),
    implies=(("project", "ref"), ("project", "job"), ("ref", "project")),
    exclusive=(("project", "pipeline"), ("project", "optional")),
)
_REGEXP = STRING("A pattern for paths, in place of `paths`.", most=255)
_TESTS = {
    "if": STRING("An expression over variables, tested when the pipeline is created."),
    "changes": (
        _PATTERNS
        | mapping(
            {
                "paths": _PATTERNS("Globs for paths."),
                "compare_to": STRING("The branch, tag or commit to compare with."),
                "regexp": _REGEXP,
            },
            required=("paths|regexp",),
            exclusive=(("paths", "regexp"),),
        )
    )("Holds if a matching file has changed, and whenever there is nothing to compare with."),
    "exists": (
        one_or_list(STRING)
        | mapping(
            {
                "paths": _PATTERNS("Globs for paths."),
                "project": STRING("The project to look in."),
                "ref": STRING("Its branch, tag or commit."),
                "regexp": _REGEXP,
            },
            required=("paths|regexp",),
            exclusive=(("paths", "regexp"),),
            implies=(("ref", "project"),),
        )
    )("Holds if a matching file is in the repository.", form="patterns"),
}
_WHEN = "on_success on_failure always manual delayed"
_RULE_KEYS = _TESTS | {
    "when": one_of(_WHEN + " never")(
        "How the job starts if this rule is the first that matches; `never` leaves it out."
    ),
    "start_in": _START_IN,
    "allow_failure": BOOLEAN("With true, the pipeline carries on if the job fails."),
    "variables": _PLAIN_VARIABLES("Variables that are set if this rule is the first that matches."),
    "needs": _needs(mapping(_NEED_KEYS, required=("job",)))("Replaces the job's `needs`."),
}
_AUTO_CANCEL = mapping(
    {
        "on_new_commit": one_of("conservative interruptible none")("Which jobs a new commit cancels."),
        "on_job_failure": one_of("all none")("Which jobs a failed job cancels."),
    }
)("When running jobs are cancelled.")
_ALWAYS_OR_NEVER = {"when": one_of("always never")("With `never`, a match means no.")}


def _rules(keys: dict[str, Shape]) -> Shape:
    return list_of(mapping(keys, filled=True, form="rule"), filled=True, nesting=_NESTING)


_REFS = list_of(STRING(form="ref"))
_POLICY = _REFS | mapping(
    {
        "refs": _REFS("Branch and tag names, patterns, or words such as `schedules`."),
        "variables": STRINGS("Expressions over variables; one must hold."),
        "changes": STRINGS("Globs for changed paths. Variables are not expanded here."),
        "kubernetes": one_of("active")("The project has a Kubernetes integration."),
    }
)

_SOURCE_KEYS = {
    "local": NAME("A file of this project, from its root. `*` and `**` match many."),
    "project": NAME("Another project on this server."),
    "file": one_or_list(NAME(form="yaml name"), nesting=_NESTING)("The files in that project."),
    "ref": SCALAR("The branch, tag or commit in that project."),
    "remote": NAME("The address of a file.", form="address"),
    "integrity": STRING("The remote file's SHA-256.", form="integrity"),
    "cache": (BOOLEAN | STRING)("How long the remote file may be cached."),
}
INCLUDE_KINDS = ("local", "project", "remote", "template", "component", "artifact")
_INPUT_VALUES = table_of(ANYTHING)("Values for the inputs that its `spec` header declares.")
_INCLUDE = NAME | mapping(
    _SOURCE_KEYS
    | {
        "template": NAME("One of the templates that come with GitLab.", form="yaml name"),
        "component": NAME("A component, as `server/project/name@version`.", form="component"),
        "artifact": NAME("For a child pipeline, a file among a job's artifacts."),
        "job": NAME("The job that makes that file."),
        "inputs": _INPUT_VALUES,
        "rules": _rules(_TESTS | {"exists": _TESTS["exists"](form="")} | _ALWAYS_OR_NEVER)(
            "When the file is included."
        ),
    },
    required=("|".join(INCLUDE_KINDS),),
    exclusive=(INCLUDE_KINDS,),
    implies=(("project", "file"), ("artifact", "job"), ("integrity", "remote"), ("cache", "remote")),
)
INCLUDE = one_or_list(_INCLUDE, nesting=_NESTING)("Other files, which are merged under this one.")

_TRIGGER = NAME | mapping(
    {
        "project": NAME("The project whose pipeline is started."),
        "branch": STRING("The branch in that project."),
        "inputs": _INPUT_VALUES,
        "include": INCLUDE("The files of a child pipeline.", form="child files"),
        "strategy": one_of("depend mirror")(
            "Waits for that pipeline and takes its result, which is otherwise ignored."
        ),
        "forward": mapping(
            {
                "yaml_variables": BOOLEAN("With false, the job's variables are not passed on."),
                "pipeline_variables": BOOLEAN("With true, those given at the start are passed on too."),
            }
        )("Which variables that pipeline gets."),
    },
    required=("project|include",),
    exclusive=(("project", "include"), ("branch", "include"), ("inputs", "include")),
)
_CLUSTER_KEYS = {"namespace": STRING("The namespace."), "flux_resource_path": STRING("The Flux resource.")}
_ENVIRONMENT_NAME = NAME("The environment's name.", form="environment name")
_ENVIRONMENT = _ENVIRONMENT_NAME | mapping(
    {
        "name": _ENVIRONMENT_NAME,
        "url": STRING("Where the deployment can be seen.", most=255),
        "action": one_of("start prepare stop verify access")("What the job does with the environment."),
        "on_stop": STRING("The job that stops the environment."),
        "auto_stop_in": STRING("How long until the environment is stopped."),
        "deployment_tier": STRING("Such as `production` or `staging`."),
        "kubernetes": mapping(
            _CLUSTER_KEYS
            | {
                "agent": STRING("The agent, as `project:name`."),
                "managed_resources": mapping({"enabled": BOOLEAN("Whether GitLab manages them.")})(
                    "Resources that GitLab creates."
                ),
                "dashboard": mapping(_CLUSTER_KEYS)("What the dashboard shows."),
            },
            filled=True,
            implies=(("flux_resource_path", "namespace"), ("flux_resource_path", "agent"), ("dashboard", "agent")),
        )("The cluster behind the environment."),
    },
    required=("name",),
)
_LINK = mapping(
    {
        "name": NAME("The link's title."),
        "url": NAME("Its address."),
        "filepath": STRING("Its permanent path under the release."),
        "link_type": one_of("runbook package image other")("Its kind."),
    },
    required=("name", "url"),
)
_RELEASE = mapping(
    {
        "tag_name": NAME("The tag, which is created if need be."),
        "tag_message": STRING("The message of a new tag."),
        "description": NAME("The release notes, or a file that holds them."),
        "name": SCALAR("The release's title."),
        "ref": STRING("The commit for a new tag."),
        "milestones": one_or_list(STRING)("Its milestones."),
        "released_at": STRING("Its time, in ISO 8601.", form="time"),
        "assets": mapping({"links": list_of(_LINK, filled=True)("Links to files.")}, required=("links",))(
            "What comes with it."
        ),
    },
    required=("tag_name", "description"),
)
_SECRET_STORES = (
    "vault",
    "azure_key_vault",
    "gcp_secret_manager",
    "aws_secrets_manager",
    "gitlab_secrets_manager",
    "akeyless",
)
_SECRET = mapping(
    dict.fromkeys(_SECRET_STORES, (STRING | table_of(ANYTHING))("Where the secret is in this store."))
    | {
        "file": BOOLEAN("With false, the variable holds the secret and not a file's path."),
        "token": STRING("The token to sign in with."),
    },
    required=("|".join(_SECRET_STORES),),
    implies=(("gcp_secret_manager", "token"),),
)
_STEP = mapping(
    {
        "name": NAME("The step's name.", form="identifier"),
        "script": NAME("Commands to run."),
        "step": (STRING | table_of(ANYTHING))("A step to run, by its older key."),
        "func": (STRING | table_of(ANYTHING))("A function to run."),
        "env": table_of(STRING)("Variables for the step."),
        "inputs": _INPUT_VALUES,
    },
    required=("name", "script|step|func"),
    exclusive=(("script", "step", "func"),),
)
_INPUT_KEYS = {
    "default": ANYTHING("The value if none is given. Without it the input is required."),
    "description": (STRING | INTEGER)("What the input is for."),
    "options": list_of(ANYTHING, most=50)("The values that it may have."),
    "regex": STRING("A pattern that it must match."),
    "type": one_of("string number boolean array")("Its type; by default `string`."),
}

_ANY_JOB = {
    "extends": one_or_list(STRING)("Templates or jobs to inherit from. Mappings merge, and lists are replaced."),
    "stage": STRING("The job's stage; by default `test`."),
    "rules": _rules(_RULE_KEYS | {"interruptible": DEFAULTS["interruptible"]})(
        "The first rule that matches decides whether and how the job runs."
    ),
    "only": _POLICY("When the job is in the pipeline. `rules` supersedes it."),
    "except": _POLICY("When the job is left out. `rules` supersedes it."),
    "needs": _needs(_NEED)("The jobs to wait for, in place of the earlier stages. Only their artifacts arrive."),
    "variables": _VARIABLES("Variables for this job."),
    "inherit": mapping(
        {
            "default": (BOOLEAN | list_of(one_of(DEFAULTS)))("Which defaults the job takes."),
            "variables": (BOOLEAN | STRINGS)("Which top-level variables the job takes."),
        }
    )("What the job takes from the top level."),
    "resource_group": STRING("Jobs with one group run one at a time, across pipelines."),
    "environment": _ENVIRONMENT("Records the job as a deployment."),
    "interruptible": DEFAULTS["interruptible"],
    "description": STRING("What the job is for.", most=128),
}
_PARALLEL_MATRIX = mapping({"matrix": _MATRIX}, required=("matrix",))
_WHEN_SUMMARY = "How earlier jobs must have ended, or that the job waits for a person or a timer."
TRIGGER_JOB = mapping(
    _ANY_JOB
    | {
        "trigger": _TRIGGER("Starts another pipeline, in place of running a script."),
        "when": one_of("on_success on_failure always manual")(_WHEN_SUMMARY),
        "allow_failure": _RULE_KEYS["allow_failure"],
        "parallel": _PARALLEL_MATRIX("Runs the job once for each cell of a matrix."),
        "manual_confirmation": STRING("The question that is asked before a manual job starts."),
    }
)
JOB = mapping(
    (TRIGGER_JOB.keys or {})
    | DEFAULTS
    | {
        "script": _SCRIPT("The commands to run. The first that fails ends the job.", filled=True),
        "run": list_of(_STEP)("Steps to run, in place of `script`."),
        "when": one_of(_WHEN)(_WHEN_SUMMARY),
        "start_in": _START_IN,
        "allow_failure": (BOOLEAN | mapping({"exit_codes": _EXIT_CODES("The exit codes that are tolerated.")}))(
            "The pipeline carries on if the job fails."
        ),
        "parallel": (INTEGER(bounds=(1, 200)) | _PARALLEL_MATRIX)(
            "Runs the job several times, or once for each cell of a matrix."
        ),
        "dependencies": STRINGS("The only jobs whose artifacts are downloaded."),
        "coverage": STRING("A `/pattern/` that finds the coverage figure in the log.", form="regex"),
        "release": _RELEASE("Creates a release when the script has passed."),
        "secrets": table_of(_SECRET)("Variables that are read from a store of secrets."),
        "inputs": table_of(mapping(_INPUT_KEYS, required=("default",)), most=50)(
            "Values that can be set when the job is started or retried."
        ),
        "publish": STRING("The folder that Pages publishes."),
        "pages": (
            BOOLEAN
            | mapping(
                {
                    "path_prefix": STRING("Publishes under this path."),
                    "expire_in": STRING("How long the site is kept.", form="expiry or variable"),
                    "publish": STRING("The folder to publish; by default `public`."),
                }
            )
        )("Publishes a site with GitLab Pages."),
        "dast_configuration": mapping(
            {"site_profile": STRING("The site's profile."), "scanner_profile": STRING("The scanner's profile.")}
        )("Profiles for a DAST scan."),
    },
    exclusive=(("script", "run"), ("before_script", "run"), ("after_script", "run")),
)

OLD_DEFAULTS = ("image", "services", "cache", "before_script", "after_script")
GLOBALS = {name: DEFAULTS[name] for name in OLD_DEFAULTS} | {
    "default": mapping(DEFAULTS)("Keys for each job that does not set them itself."),
    "include": INCLUDE,
    "stages": list_of(STRING, nesting=_NESTING)(
        "The stages, in order. A job waits for all earlier stages unless it has `needs`."
    ),
    "variables": table_of(SCALAR | mapping(_VARIABLE_KEYS | _OFFERED, form="offer"), form="variable names")(
        "Variables for every job."
    ),
    "workflow": mapping(
        {
            "rules": _rules(_RULE_KEYS | _ALWAYS_OR_NEVER | {"auto_cancel": _AUTO_CANCEL})(
                "The first rule that matches decides whether there is a pipeline."
            ),
            "name": SCALAR("The pipeline's name.", most=255),
            "auto_cancel": _AUTO_CANCEL,
        }
    )("Whether a pipeline is created at all, and how it behaves."),
}
_INPUT_RULE = mapping(
    {
        "if": STRING("An expression over other inputs."),
        "options": _INPUT_KEYS["options"],
        "default": _INPUT_KEYS["default"],
    }
)
_INPUT = mapping(
    _INPUT_KEYS | {"rules": list_of(_INPUT_RULE)("Options and defaults that depend on other inputs.")},
    exclusive=(("rules", "options"), ("rules", "default")),
)
SPEC = mapping(
    {
        "inputs": table_of(_INPUT)("Values that the file takes, used as `$[[ inputs.NAME ]]`."),
        "include": one_or_list(NAME | mapping(_SOURCE_KEYS))("Files that declare further inputs."),
        "component": list_of(one_of("name sha version reference"))("The facts about the component that the file uses."),
        "description": STRING("What the component does.", most=256),
    }
)("A header, which `---` separates from the configuration.")
ROOT = Shape(
    types=("mapping",), keys=GLOBALS | {"spec": SPEC}, each=JOB("A job, or a template if its name starts with a dot.")
)


def is_global(name: str, node: Node) -> bool:
    """Whether a top-level entry is a keyword. With a script, `default` and `workflow` are names of jobs."""
    return name in GLOBALS and not (name in ("default", "workflow") and (node.get("script") or node.get("trigger")))


def shape_at(path: Iterable[str]) -> Shape | None:
    """The shape under these keys, from the top of a file. Positions in lists are left out of the path."""
    shape: Shape | None = ROOT
    for key in path:
        shape = shape.child(key) if shape else None
    return shape
