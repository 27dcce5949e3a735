"""What is known about Jenkins' steps. A name that is not here may still be a plugin's or a library's."""

from functools import cache
from typing import NamedTuple

# Each row is `name traits: parameters`.
#
# A parameter is a string unless it ends in `?` (boolean), `#` (number), `[` (list), `~` (an object or anything) or
# `=A|B` (one of those names). `*` before it marks the one that an unnamed argument sets, and `!` a required one.
# `...` means that there are more, so that only a near miss is suspect.
#
# Traits: `body` needs a block and `body?` may have one; `node` needs a workspace; `machine` provides one; `notifies`
# only tells people; `decorates` only changes how the build looks; `publishes` keeps files or results with the build;
# `cleans` only removes files; `value` is called for what it returns; `core` comes with Pipeline itself.
_SHELL = "*!script encoding label returnStatus? returnStdout?"
_UNIT = "NANOSECONDS|MICROSECONDS|MILLISECONDS|SECONDS|MINUTES|HOURS|DAYS"
_ROWS = f"""
sh core node: {_SHELL}
bat core node: {_SHELL}
powershell core node: {_SHELL}
pwsh core node: {_SHELL}
node core body machine: *!label
ws core body node: *dir
dir core body node: *!path
stage core body?: *!name concurrency#
script core body:
parallel core: *branches~ failFast? ...
echo core decorates: *!message
error core: *!message
unstable core: *!message
warnError core body: *!message catchInterruptions?
catchError core body: buildResult stageResult message catchInterruptions?
retry core body: *!count# conditions[
timeout core body: *!time# unit={_UNIT} activity?
sleep core: *!time# unit={_UNIT}
waitUntil core body: initialRecurrencePeriod# quiet?
withEnv core body: *!overrides[
withContext core body: *!context~
getContext core value: *!type~
withCredentials core body: *!bindings[
stash core node: *!name includes excludes useDefaultExcludes? allowEmpty?
unstash core node: *!name
archive core node publishes: *!includes excludes
unarchive core node: mapping~
archiveArtifacts core node publishes: *!artifacts excludes allowEmptyArchive? onlyIfSuccessful? fingerprint? \
 caseSensitive? defaultExcludes? followSymlinks?
fingerprint core node publishes: *!targets excludes caseSensitive? defaultExcludes?
junit core node publishes: *!testResults allowEmptyResults? checksName healthScaleFactor# keepLongStdio? \
 keepProperties? keepTestNames? skipMarkingBuildUnstable? skipMarkingStageUnstable? skipOldReports? \
 skipPublishingChecks? stdioRetention testDataPublishers[ ...
deleteDir core node cleans:
pwd core node value: tmp?
isUnix core node value:
fileExists core node value: *!file
readFile core node value: *!file encoding
writeFile core node: !file !text encoding
readTrusted core value: *!path
load core node: *!path
library core: *!identifier changelog? retriever~
libraryResource core value: *!resource encoding
checkout core node: *scm~ changelog? poll? ...
git core node: *!url branch credentialsId changelog? poll?
tool core node value: *!name type
envVarsForTool core node value: toolId toolVersion
step core node: *delegate~ ...
wrap core body node: *delegate~ ...
properties core: *!properties[
build core: *!job parameters[ propagate? wait? waitForStart? quietPeriod#
waitForBuild core: *!runId propagate? propagateAbort?
input core: *message id ok cancel parameters[ submitter submitterParameter
milestone core: *ordinal# label unsafe?
mail core notifies: subject body to cc bcc from replyTo charset mimeType
lock body: *resource label quantity# variable extra[ inversePrecedence? skipIfLocked? priority# reason \
 resourceSelectStrategy ...
throttle body: *!categories[
timestamps body decorates:
ansiColor body decorates: *colorMapName
sshagent body node: *credentials[ ignoreMissing? ...
configFileProvider body node: *managedFiles[
withMaven body node: ...
withAnt body node: installation jdk
withGradle body node: ...
withPythonEnv body node: *!pythonInstallation
withSonarQubeEnv body node: *installationName credentialsId envOnly?
waitForQualityGate: *abortPipeline? credentialsId webhookSecretId
withAWS body: credentials region role roleAccount profile duration# ...
withVault body: configuration~ vaultSecrets[
withChecks body decorates: *name includeStage?
withKubeConfig body node: credentialsId serverUrl namespace ...
withDockerContainer body node: *!image args toolName
withDockerRegistry body node: *registry~ url credentialsId toolName
withDockerServer body node: *server~ uri credentialsId
podTemplate body: label name namespace cloud yaml inheritFrom containers[ volumes[ nodeSelector ...
container body node: *!name shell
containerLog node: *!name returnLog? tailingLines# sinceSeconds# limitBytes#
nodejs body node: *nodeJSInstallationName configId ...
xvfb body node: ...
xvnc body node: ...
dependencyCheckPublisher node publishes: pattern ...
cache body node: caches[ maxCacheSize# defaultBranch ...
tee body node: *!file
cleanWs node cleans: cleanWhenAborted? cleanWhenFailure? cleanWhenNotBuilt? cleanWhenSuccess? cleanWhenUnstable? \
 cleanupMatrixParent? deleteDirs? disableDeferredWipeout? externalDelete notFailBuild? patterns[ skipWhenFailed?
copyArtifacts node: *projectName filter excludes selector~ target flatten? optional? fingerprintArtifacts? ...
findFiles node value: glob excludes
readJSON value: file text returnPojo? ...
readYaml value: file text ...
readCSV value: file text format~
readProperties value: file text defaults~ interpolate? ...
readMavenPom node value: file
readManifest value: file text
writeJSON: file json~ pretty# returnText? ...
writeYaml: file data~ datas[ overwrite? returnText? charset
writeCSV node: file records~ format~
zip node: *zipFile dir glob exclude archive? overwrite? ...
unzip node: *zipFile dir glob quiet? read? test? charset ...
tar node: *file dir glob exclude archive? compress? overwrite? ...
untar node: *file dir glob quiet? test? ...
touch node: *file timestamp#
sha1 node value: *file
sha256 node value: *file
fileOperations node: *fileOperations[
nodesByLabel value: *label offline?
httpRequest: *url httpMode requestBody authentication customHeaders[ validResponseCodes ...
s3Upload node: bucket file path includePathPattern workingDir ...
s3Download node: bucket file path force? ...
sshPublisher node: publishers[ ...
publishHTML node publishes: *target~ reportName reportDir reportFiles keepAll? allowMissing? alwaysLinkToLastBuild? ...
recordIssues node publishes: tool~ tools[ enabledForFailure? qualityGates[ ...
scanForIssues node value: tool~ ...
publishIssues publishes: issues[ ...
recordCoverage node publishes: tools[ enabledForFailure? qualityGates[ ...
publishCoverage node publishes: adapters[ ...
cobertura node publishes: coberturaReportFile ...
jacoco node publishes: ...
xunit node publishes: *tools[ thresholds[ ...
nunit node publishes: testResultsPattern ...
mstest node publishes: testResultsFile ...
testNG node publishes: reportFilenamePattern ...
robot node publishes: outputPath ...
allure node publishes: results[ ...
cucumber node publishes: *fileIncludePattern ...
perfReport node publishes: *sourceDataFiles ...
plot node publishes: csvFileName group title style ...
discoverGitReferenceBuild decorates: referenceJob targetBranch ...
discoverReferenceBuild decorates: referenceJob ...
emailext notifies: subject body to from replyTo mimeType attachLog? attachmentsPattern recipientProviders[ ...
emailextrecipients value: *recipientProviders[
slackSend notifies: *message channel color ...
slackUploadFile node notifies: filePath channel initialComment ...
mattermostSend notifies: *message channel color ...
rocketSend notifies: *message channel ...
discordSend notifies: description webhookURL ...
telegramSend notifies: *message chatId
googlechatnotification notifies: url message ...
office365ConnectorSend notifies: *webhookUrl message status ...
hipchatSend notifies: *message color ...
ircNotify notifies: ...
jiraComment notifies: issueKey body
githubNotify notifies: status context description ...
setGitHubPullRequestStatus notifies: context message state
publishChecks notifies: name title summary text status conclusion ...
bitbucketStatusNotify notifies: buildState ...
notifyBitbucket notifies: ...
updateGitlabCommitStatus notifies: *name state
addGitLabMRComment notifies: *comment
gerritReview notifies: labels~ message ...
gitlabCommitStatus body notifies: *name builds[ connection~
gitlabBuilds body notifies: builds[
gitStatusWrapper body notifies: gitHubContext description credentialsId ...
buildName decorates: *nameTemplate
buildDescription decorates: *descriptionTemplate
addBadge decorates: icon text link ...
addShortText decorates: *text ...
addInfoBadge decorates: *text ...
addWarningBadge decorates: *text ...
addErrorBadge decorates: *text ...
createSummary decorates: *icon text ...
"""
_TYPES = {"?": "boolean", "#": "number", "[": "list", "~": "any"}


class StepParameter(NamedTuple):
    type: str  # string, boolean, number, list or any
    required: bool
    choices: tuple[str, ...] = ()


class StepInfo(NamedTuple):
    name: str
    parameters: dict[str, StepParameter]
    default: str | None  # the parameter that an unnamed argument sets
    complete: bool  # whether `parameters` are all that it accepts
    core: bool
    takes_body: bool
    needs_body: bool
    needs_node: bool
    gives_node: bool
    notifies: bool
    decorates: bool
    publishes: bool
    cleans: bool
    gives_value: bool


def parse_signature(heading: str, signature: str) -> StepInfo:
    """Reads a row of the table above, in which options, triggers and the like are written too."""
    name, *traits = heading.split()
    words = signature.split()
    parameters, default = {}, None
    for word in words:
        if word != "...":
            spelling, _, choices = word.partition("=")
            key = spelling.strip("*!?#[~")
            kind = _TYPES.get(spelling[-1], "string")
            parameters[key] = StepParameter(kind, "!" in spelling, tuple(choices.split("|")) if choices else ())
            default = key if word[0] == "*" else default
    return StepInfo(
        name,
        parameters,
        default,
        complete="..." not in words,
        core="core" in traits,
        takes_body="body" in traits or "body?" in traits,
        needs_body="body" in traits,
        needs_node="node" in traits,
        gives_node="machine" in traits,
        notifies="notifies" in traits,
        decorates="decorates" in traits,
        publishes="publishes" in traits,
        cleans="cleans" in traits,
        gives_value="value" in traits,
    )


_TABLE = {row.split(None, 1)[0].rstrip(":"): row for row in _ROWS.strip().splitlines()}
STEP_NAMES = frozenset(_TABLE)


@cache
def _known(name: str) -> StepInfo:
    return parse_signature(*_TABLE[name].split(":"))


def step_info(name: str) -> StepInfo | None:
    return _known(name) if name in _TABLE else None
