"""The options, triggers, parameters, agents and conditions that Declarative knows. Plugins may add others."""

from functools import cache

from cilint.jenkins.step_table import StepInfo, parse_signature

# Rows are written as in the table of steps. The trait `stage` marks an option that a stage may have too.
_DOCKER = (
    "args label registryUrl registryCredentialsId customWorkspace reuseNode? alwaysPull? containerPerStageRoot? "
    "retries#"
)
_DESCRIBED = "*!name description"
_ROWS = {
    "option": """
buildDiscarder core: *!strategy~
checkoutToSubdirectory core stage: *!subdirectory
disableConcurrentBuilds core: abortPrevious?
disableRestartFromStage core:
disableResume core:
durabilityHint core: *!hint=PERFORMANCE_OPTIMIZED|SURVIVABLE_NONATOMIC|MAX_SURVIVABILITY
newContainerPerStage core:
overrideIndexTriggers core: *!enableTriggers?
parallelsAlwaysFailFast core:
preserveStashes core: buildCount#
quietPeriod core: *!quietPeriod#
skipDefaultCheckout core stage: *skipDefaultCheckout?
skipStagesAfterUnstable core:
rateLimitBuilds: *throttle~ ...
authorizationMatrix: *entries[ ...
copyArtifactPermission: *projectNames
githubProjectProperty: *projectUrlStr displayName
gitLabConnection: *gitLabConnection ...
throttleJobProperty: categories[ throttleEnabled? throttleOption ...
office365ConnectorWebhooks: *webhooks[
""",
    "trigger": """
cron core: *!spec
pollSCM core: *!scmpoll_spec ignorePostCommitHooks?
upstream core: *!upstreamProjects threshold~
parameterizedCron: *parameterizedSpecification
githubPush:
bitbucketPush: ...
gitlab: ...
gerrit: ...
issueCommentTrigger: *commentPattern
GenericTrigger: ...
""",
    "parameter": f"""
string core: {_DESCRIBED} defaultValue trim?
text core: {_DESCRIBED} defaultValue trim?
booleanParam core: {_DESCRIBED} defaultValue?
choice core: {_DESCRIBED} choices~
password core: {_DESCRIBED} defaultValue defaultValueAsSecret~
file core: {_DESCRIBED}
run core: !name description !projectName filter~
credentials: name description defaultValue credentialType required? ...
extendedChoice: name description ...
gitParameter: name description ...
activeChoice: name description ...
reactiveChoice: name description ...
validatingString: name description ...
base64File: *name description
stashedFile: *name description
separator: *name ...
""",
    "setting": """
logRotator core: daysToKeepStr numToKeepStr artifactDaysToKeepStr artifactNumToKeepStr removeLastBuild?
""",
    "agent": f"""
label core: *!label customWorkspace retries# useCustomWorkspace?
node core: *!label customWorkspace retries# useCustomWorkspace?
docker core: *!image {_DOCKER}
dockerfile core: filename dir additionalBuildArgs {_DOCKER}
kubernetes: *label cloud inheritFrom yaml yamlFile yamlMergeStrategy~ defaultContainer containerTemplate~ \
 containerTemplates[ customWorkspace namespace nodeSelector serviceAccount idleMinutes# retries# workspaceVolume~ \
 activeDeadlineSeconds# slaveConnectTimeout# podRetention~ showRawYaml? agentContainer agentInjection? ...
""",
    "condition": """
allOf core body:
anyOf core body:
not core body:
expression core body:
branch core: *!pattern comparator
tag core: *!pattern comparator
buildingTag core:
changeRequest core: id target branch fork url title author authorDisplayName authorEmail comparator
changeset core: *!pattern comparator caseSensitive?
changelog core: *!pattern
environment core: !name !value ignoreCase?
equals core: !expected~ !actual~
triggeredBy core: *!cause detail
isRestartedRun core:
""",
    "tool": "\n".join(f"{name}: *name" for name in ("maven", "jdk", "gradle", "ant", "nodejs", "dockerTool", "cmake")),
}

# What `triggeredBy` can name, and the event that each stands for, if there is one.
CAUSES = {
    "TimerTriggerCause": "schedule",
    "UserIdCause": "web",
    "UpstreamCause": "pipeline",
    "BuildUpstreamCause": "pipeline",
    "SCMTriggerCause": "push",
    "BranchEventCause": None,
    "BranchIndexingCause": None,
    "RemoteCause": None,
    "ReplayCause": None,
}

# In the order in which Jenkins runs them.
POST_CONDITIONS = (
    "always",
    "changed",
    "fixed",
    "regression",
    "aborted",
    "success",
    "unsuccessful",
    "unstable",
    "failure",
    "notBuilt",
    "cleanup",
)


@cache
def rows(kind: str) -> dict[str, str]:
    return {row.split(None, 1)[0].rstrip(":"): row for row in _ROWS[kind].strip().splitlines()}


@cache
def directive(kind: str, name: str) -> StepInfo | None:
    row = rows(kind).get(name)
    return parse_signature(*row.split(":")) if row else None


def is_stage_option(name: str) -> bool:
    return "stage" in rows("option").get(name, "").partition(":")[0].split()
