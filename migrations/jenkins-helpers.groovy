// The functions that a migrated Jenkinsfile may need. It gets those that it calls, each with the comment above it.
// They use only calls that Jenkins' sandbox allows without approval.

import groovy.transform.Field

// What has failed so far. Each job belongs to a group, which was its stage on GitLab.
@Field List failedJobs = []
@Field List failedGroups = []

// The paths that differ from each base. A base that is absent here had nothing to compare with.
@Field Map changedPaths = [:]

@Field List trackedPaths = []

// The NAME=VALUE lines that each job has handed on.
@Field Map dotenvLines = [:]

// A login shell, so that the agent's profile sets up `module` and the like.
def bash(String script) {
    sh '#!/bin/bash -l\nset -eo pipefail\n' + script
}

def containerBash(String script) {
    sh '#!/usr/bin/env bash\nset -eo pipefail\n' + script
}

// For small images, which have BusyBox's shell and no bash.
def containerSh(String script) {
    sh '#!/bin/sh\nset -eo pipefail\n' + script
}

// Stops at the first command that fails, and offers each $env:NAME as $NAME too.
def strictPowerShell(List commands) {
    def check = '\nif (!$?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }\n'
    return 'Get-ChildItem env: | ForEach-Object { Set-Variable $_.Name $_.Value -ErrorAction Ignore }\n' +
        'if ($PSVersionTable.PSEdition -eq "Core") { $ErrorActionPreference = "Stop" }\n' +
        commands.join(check) + check + 'exit 0'
}

// Runs the script once as a Slurm job, waits for it, and gives back its log and status.
def submitToSlurm(String options, String script) {
    bash 'job=jenkins-$HOSTNAME-$$\n' +
        'trap \'cat "$PWD.$job.log" || true; rm -f "$PWD.$job.log"\' EXIT\n' +
        'trap \'scancel --name="$job"; exit 143\' TERM\n' +
        'sbatch --wait ' + options + ' --job-name="$job" --output="$PWD.$job.log" ' + asInput(script)
}

// Runs the script once as an LSF job, waits for it, and gives back its log and status.
def submitToLsf(String options, String script) {
    bash 'job=jenkins-$HOSTNAME-$$\n' +
        'trap \'cat "$PWD.$job.log" || true; rm -f "$PWD.$job.log" "$PWD.$job.sh"\' EXIT\n' +
        'trap \'bkill -J "$job"; exit 143\' TERM\n' +
        'cat >"$PWD.$job.sh" ' + asInput(script) +
        'bsub -K ' + options + ' -J "$job" -o "$PWD.$job.log" bash -l "$PWD.$job.sh"'
}

// Runs the script once as a PBS job, waits for it, and gives back its log and status.
def submitToPbs(String options, String script) {
    bash 'job=jenkins-$HOSTNAME-$$\n' +
        'trap \'cat "$PWD.$job.log" || true; rm -f "$PWD.$job.log" "$PWD.$job.sh"\' EXIT\n' +
        'cat >"$PWD.$job.sh" ' + asInput('cd "$PBS_O_WORKDIR"\n' + script) +
        'qsub -W block=true -V ' + options + ' -j oe -o "$PWD.$job.log" "$PWD.$job.sh"'
}

// SUBMIT_JOB is the agent's command that runs its standard input as a batch job, and exits with that job's status.
def submitJob(String options, String script) {
    bash '${SUBMIT_JOB:?is not set on this agent} ' + options + ' ' + asInput(script)
}

def asInput(String script) {
    return "<<'END_OF_BATCH_JOB'\n#!/bin/bash -l\nset -eo pipefail\n{\n${script}\n} </dev/null\nEND_OF_BATCH_JOB\n"
}

// An agent's DOCKER_RUN_ARGS gives its devices and volumes. Jobs may install packages, so they run as root, and the
// files go back to the agent's user afterwards.
def inContainer(String image, String arguments = '', Closure body) {
    docker.image(image).pull()
    docker.image(image).inside("--user 0 ${env.DOCKER_RUN_ARGS ?: ''} ${arguments}") {
        try {
            body()
        } finally {
            sh 'chown -R "$(stat -c %u:%g .)" . || true'
        }
    }
}

// Starts the services. The body gets the arguments with which a container reaches them by name.
def withServices(List services, String links = '', Closure body) {
    if (!services) {
        return body(links)
    }
    def service = services[0]
    docker.image(service.image).withRun(service.arguments ?: '', service.command ?: '') { container ->
        def own = service.names.collect { "--link ${container.id}:${it}" }.join(' ')
        def volumes = service.sharesVolumes ? "--volumes-from ${container.id}" : ''
        withServices(services.tail(), "${links} ${own} ${volumes}", body)
    }
}

// A failure marks the stage and leaves the build green.
def allowFailure(Closure body) {
    catchError(buildResult: 'SUCCESS', stageResult: 'FAILURE', catchInterruptions: false) { body() }
}

def allowFailureIf(allowed, Closure body) {
    if (allowed) {
        allowFailure(body)
    } else {
        body()
    }
}

def allowExitCodes(List codes, Closure body) {
    try {
        body()
    } catch (hudson.AbortException failure) {
        if (!exitedWith(codes, failure)) {
            throw failure
        }
        allowFailure { error failure.message }
    }
}

def retryExitCodes(int attempts, List codes, Closure body) {
    try {
        body()
    } catch (hudson.AbortException failure) {
        if (attempts == 1 || !exitedWith(codes, failure)) {
            throw failure
        }
        retryExitCodes(attempts - 1, codes, body)
    }
}

def exitedWith(List codes, failure) {
    return codes.any { failure.message == "script returned exit code ${it}" }
}

// A timeout that fails the job. A plain one would abort the whole build.
def failAfterMinutes(int minutes, Closure body) {
    def deadline = System.currentTimeMillis() + minutes * 60000L
    try {
        timeout(time: minutes, unit: 'MINUTES') { body() }
    } catch (org.jenkinsci.plugins.workflow.steps.FlowInterruptedException interruption) {
        if (System.currentTimeMillis() < deadline) {
            throw interruption
        }
        error "The job ran for more than ${minutes} minutes"
    }
}

// A failure here does not fail the job.
def ignoreFailure(Closure body) {
    catchError(buildResult: 'SUCCESS', stageResult: 'SUCCESS', catchInterruptions: false) { body() }
}

// Fails the build but lets it go on, since some later jobs still run. Those that must not run test its result.
def carryOnAfterFailure(Closure body) {
    catchError(buildResult: 'FAILURE', stageResult: 'FAILURE', catchInterruptions: false) { body() }
}

// Fails the build but lets it go on, since some later jobs still run. Those that must not run test the record.
def recordFailure(String group, String result = 'FAILURE', Closure body) {
    catchError(buildResult: result, stageResult: 'FAILURE', catchInterruptions: false) {
        try {
            body()
        } catch (failure) {
            failedJobs << env.STAGE_NAME
            failedGroups << group
            throw failure
        }
    }
}

def failed(List jobs) {
    return jobs.any { failedJobs.contains(it) }
}

def failedIn(List groups) {
    return groups.any { failedGroups.contains(it) }
}

// Runs the body in parallel for every combination of each entry's values. Declarative's `matrix` cannot stand
// beside other stages.
def forEachCell(String name, List matrix, Closure body) {
    def branches = [:]
    matrix.each { entry ->
        def cells = [[:]]
        entry.each { axis, values ->
            cells = cells.collectMany { cell -> values.collect { value -> cell + [(axis): value] } }
        }
        cells.each { cell ->
            String title = "${name}: [${cell.values().join(', ')}]"
            branches[title] = {
                stage(title) {
                    withEnv(cell.collect { axis, value -> "${axis}=${value}" }) { body() }
                }
            }
        }
    }
    parallel branches
}

// Archives the files, and stashes them for later jobs.
def shareArtifacts(String job, String includes, String excludes = '') {
    archiveArtifacts artifacts: includes, excludes: excludes, allowEmptyArchive: true, defaultExcludes: false
    stash name: stashOf(job), includes: includes, excludes: excludes, allowEmpty: true, useDefaultExcludes: false
}

def fetchArtifacts(List jobs) {
    jobs.each { unstash stashOf(it) }
}

// For jobs that may have been skipped, or have failed before they shared anything.
def fetchAnyArtifacts(List jobs) {
    jobs.each { job ->
        try {
            unstash stashOf(job)
        } catch (hudson.AbortException absent) {
            echo "No artifacts from ${job}"
        }
    }
}

// As Ant patterns. An empty list of those would match everything.
def untrackedFiles() {
    return gitOutput('ls-files --others --directory').readLines().join(',') ?: 'no-untracked-files'
}

def stashOf(String job) {
    return job.replaceAll('[^A-Za-z0-9._-]+', '-')
}

def withCache(Map given, Closure body) {
    def files = arbitraryFileCache(path: '.', includes: given.paths, cacheName: given.name, cacheValidityDecidingFile: given.keyFiles)
    cache(caches: [files], skipSave: given.policy == 'pull', skipRestore: given.policy == 'push') { body() }
}

def shareVariables(String job, List files) {
    def lines = []
    files.each { path ->
        if (fileExists(path)) {
            lines += readFile(path).readLines().findAll { it.contains('=') }
        }
    }
    dotenvLines[job] = lines.collect { it.trim().replaceFirst(' *= *', '=') }
}

def variablesFrom(List jobs) {
    return jobs.collectMany { dotenvLines[it] ?: [] }
}

// Why the build started: merge_request_event, schedule, web, pipeline, trigger or push.
def pipelineSource() {
    if (env.CHANGE_ID) {
        return 'merge_request_event'
    }
    if (currentBuild.getBuildCauses('hudson.triggers.TimerTrigger$TimerTriggerCause')) {
        return 'schedule'
    }
    if (currentBuild.getBuildCauses('hudson.model.Cause$UserIdCause')) {
        return 'web'
    }
    if (currentBuild.getBuildCauses('org.jenkinsci.plugins.workflow.support.steps.build.BuildUpstreamCause') ||
        currentBuild.getBuildCauses('hudson.model.Cause$UpstreamCause')) {
        return 'pipeline'
    }
    return currentBuild.getBuildCauses('hudson.model.Cause$RemoteCause') ? 'trigger' : 'push'
}

// Null in builds of tags and merge requests.
def commitBranch() {
    return env.TAG_NAME || env.CHANGE_ID ? null : env.BRANCH_NAME
}

// The branch, the tag, or a merge request's source branch.
def refName() {
    return env.CHANGE_ID ? env.CHANGE_BRANCH : env.TAG_NAME ?: env.BRANCH_NAME
}

// The name of the multibranch job.
def projectName() {
    return env.JOB_NAME.tokenize('/')[env.BRANCH_NAME ? -2 : -1]
}

def utcTime(long milliseconds) {
    return new Date(milliseconds).format("yyyy-MM-dd'T'HH:mm:ss'Z'", TimeZone.getTimeZone('UTC'))
}

def slug(String text) {
    def plain = text.toLowerCase().replaceAll('[^a-z0-9]', '-')
    return (plain.length() > 63 ? plain.substring(0, 63) : plain).replaceAll('^-+|-+$', '')
}

def gitOutput(String arguments) {
    return sh(script: "git -c core.quotePath=false ${arguments}", returnStdout: true).trim()
}

// A merge request is compared with its target, and a push with the commit that was last built, if that still exists.
def readChanges(previous) {
    def causes = currentBuild.getBuildCauses().collect { it._class }.join(' ')
    def isPush = !env.TAG_NAME && !(causes =~ /TimerTrigger|UserId|Upstream|Remote/)
    if (env.CHANGE_ID) {
        compareWith('default', "origin/${env.CHANGE_TARGET}...HEAD")
    } else if (isPush && previous && sh(script: "git cat-file -e ${previous}", returnStatus: true) == 0) {
        compareWith('default', "${previous}..HEAD")
    }
}

// For a branch, a tag or a commit. With an empty name there is nothing to compare with.
def compareWithRef(String base, String ref) {
    def name = ref.replaceFirst('^refs/heads/', '')
    if (name) {
        withEnv(["NAME=${name}"]) {
            def isBranch = sh(script: 'git rev-parse --quiet --verify "origin/$NAME"', returnStatus: true) == 0
            compareWith(base, "${isBranch ? 'origin/' : ''}${name}...HEAD")
        }
    }
}

def compareWith(String base, String range) {
    withEnv(["RANGE=${range}"]) { changedPaths[base] = gitOutput('diff --name-only --no-renames "$RANGE"').readLines() }
}

// True also when there was nothing to compare with, as for a tag, a schedule or a new branch.
def filesChanged(List globs, String base = 'default') {
    return changedPaths[base] == null || anyMatches(changedPaths[base], globs)
}

def readTrackedPaths() {
    trackedPaths = gitOutput('ls-files').readLines()
}

def filesExist(List globs) {
    return anyMatches(trackedPaths, globs)
}

// In a glob, `*` and `?` stop at a slash, and two stars before a slash stand for any folders.
def anyMatches(List paths, List globs) {
    def pattern = globs.collect { glob ->
        glob.replaceAll('[.+^$(){}|]', '\\\\$0').replace('[!', '[^').replace('?', '[^/]')
            .replaceAll('(^|(?<=/))[*][*]/', '\n').replaceAll('[*]+', '[^/]*').replace('\n', '(.*/)?')
    }.join('|')
    return paths.any { it ==~ pattern }
}
