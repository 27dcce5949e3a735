import hudson.AbortException
import hudson.model.Result
import java.nio.file.Files
import java.nio.file.StandardCopyOption
import java.util.concurrent.TimeUnit
import org.apache.tools.ant.DirectoryScanner
import org.jenkinsci.plugins.workflow.steps.FlowInterruptedException

/** The pipeline steps. Each takes its named arguments, and then its body if it has one. */
class Steps {
    // The name of the one argument that may be given without a name.
    static final Map MAIN = [
        sh: 'script', pwsh: 'script', powershell: 'script', bat: 'script', echo: 'message', error: 'message', unstable: 'message',
        warnError: 'message', input: 'message', node: 'label', stage: 'name', dir: 'path', ws: 'dir', withEnv: 'overrides', retry: 'count',
        timeout: 'time', sleep: 'time', stash: 'name', unstash: 'name', archiveArtifacts: 'artifacts', junit: 'testResults', load: 'path',
        readFile: 'file', fileExists: 'file', withCredentials: 'bindings', lock: 'resource', build: 'job', checkout: 'scm',
        withDockerContainer: 'image', properties: 'properties', container: 'name', readTrusted: 'path', tool: 'name',
    ]
    // Steps that are only recorded, and whose body simply runs.
    static final List RECORDED = '''lock timestamps ansiColor withDockerRegistry sshagent wrap milestone mail emailext slackSend publishHTML
        recordIssues recordCoverage cobertura githubNotify updateGitlabCommitStatus gitlabCommitStatus cache library podTemplate step bat
        fingerprint copyArtifacts throttle'''.tokenize()
    // Names that only describe something to another step.
    static final List SYMBOLS = '''string text booleanParam choice password file usernamePassword usernameColonPassword sshUserPrivateKey
        parameters buildDiscarder logRotator disableConcurrentBuilds pipelineTriggers cron pollSCM arbitraryFileCache scmGit submodule
        cloneOption containerTemplate agent nonresumable'''.tokenize()
    static final List SILENT = ['sh', 'pwsh', 'powershell', 'script', 'stage', 'parallel', 'withEnv', 'dir']

    Build build
    Map stashes = [:]
    Set busy = []
    int workspaces = 0

    def perform(String name, List arguments) {
        def body = arguments && arguments[-1] instanceof Closure ? arguments.pop() : null
        if (arguments.size() > 1) throw new IllegalArgumentException("$name takes one unnamed argument at most")
        def named = !arguments || arguments[0] instanceof Map && name != 'checkout'
        Map options = named ? arguments[0] ?: [:] : [(MAIN[name] ?: 'value'): arguments[0]]
        if (name in SYMBOLS) return options + [symbol: name]
        if (!(name in SILENT)) build.record(name, options)
        if (name in RECORDED) return body?.call()
        def method = name in ['build', 'sleep', 'properties'] ? name + 'Step' : name
        if (!metaClass.respondsTo(this, method)) throw new UnsupportedOperationException("No such DSL method '$name'")
        body ? "$method"(options, body) : "$method"(options)
    }

    def sh(Map options) {
        String text = options.script
        def isAsh = build.scope.image =~ /alpine/ && text.startsWith('#!/bin/sh\n')
        build.execute(options, '.sh') { isAsh ? ['busybox', 'ash', it] : text.startsWith('#!') ? [it] : ['sh', '-xe', it] }
    }

    def pwsh(Map options) {
        build.execute(options + [script: "$options.script\nexit \$LASTEXITCODE"], '.ps1') { ['pwsh', '-NoProfile', '-NonInteractive', '-File', it] }
    }

    def powershell(Map options) { pwsh(options) }

    def script(Map options, Closure body) { body() }

    void echo(Map options) { build.log << "$options.message\n" }

    void error(Map options) { throw new AbortException(options.message.toString()) }

    void unstable(Map options) { warn('UNSTABLE', 'UNSTABLE') }

    boolean isUnix(Map options) { build.directory() != null }

    String pwd(Map options) { options.tmp ? "${build.scope.workspace}@tmp" : build.directory().path }

    String tool(Map options) { "/tools/$options.name" }

    void sleepStep(Map options) {
        build.slept += TimeUnit.valueOf(options.unit ?: 'SECONDS').toMillis(options.time as long)
        if (build.now() > build.scope.deadline) throw new FlowInterruptedException()
    }

    def node(Map options, Closure body) {
        String label = options.label ?: ''
        def name = build.request.dirty ? "${label.hashCode()}" : "${++workspaces}"
        def workspace = new File(build.request.run, "node-$name")
        while (workspace in busy) workspace = new File("$workspace@2")
        busy << workspace
        def machine = [WORKSPACE: workspace.path, WORKSPACE_TMP: "$workspace@tmp".toString(), NODE_NAME: workspace.name, EXECUTOR_NUMBER: '0']
        try {
            build.within([label: label, workspace: workspace, directory: workspace, machine: machine, image: null, docker: null], body)
        } finally {
            busy.remove(workspace)
        }
    }

    def ws(Map options, Closure body) {
        def workspace = new File(build.request.run, "custom/$options.dir")
        build.within([workspace: workspace, directory: workspace, machine: build.scope.machine + [WORKSPACE: workspace.path]], body)
    }

    def withDockerContainer(Map options, Closure body) {
        build.directory()
        def passed = ("${options.args ?: ''}" =~ /(?:^|\s)(?:-e|--env)[ =](\w+)=(\S*)/).collect { it[1..2] }.collectEntries()
        build.within([image: options.image.toString(), docker: options.args?.toString(), containerVariables: passed], body)
    }

    def container(Map options, Closure body) { build.within([image: options.name.toString()], body) }

    def dir(Map options, Closure body) { build.within([directory: build.file(options.path)], body) }

    def withEnv(Map options, Closure body) { build.overriding(options.overrides.collectEntries { it.toString().split('=', 2) as List }, body) }

    String secret(id) { build.request.secrets[id.toString()] ?: "secret-$id" }

    def withCredentials(Map options, Closure body) {
        def variables = [:]
        options.bindings.each { binding ->
            def value = secret(binding.credentialsId)
            binding.findAll { it.key ==~ /variable|\w+Variable/ }.each { role, name ->
                def isFile = binding.symbol == 'file' || role == 'keyFileVariable'
                variables[name] = role == 'usernameVariable' ? "user-$binding.credentialsId" : isFile ? secretFile(value) : value
            }
        }
        build.overriding(variables, body)
    }

    private String secretFile(String value) { File.createTempFile('secret', '', new File(build.request.run)).with { text = value; path } }

    def stage(Map options, Closure body) {
        String name = options.name
        def warnings = []
        build.jobs[name] = 'SUCCESS'
        try {
            build.within([job: name, warnings: warnings]) { build.overriding([STAGE_NAME: name], body) }
        } catch (Exception error) {
            build.jobs[name] = Build.outcome(error).name()
            throw error
        } finally {
            build.jobs[name] = [build.jobs[name] as Result, *warnings].max().name()
        }
    }

    def parallel(Map branches) {
        def errors = [], values = [:]
        for (branch in branches.findAll { it.key != 'failFast' }) {
            if (errors && branches.failFast) break
            try { values[branch.key] = branch.value.call() } catch (Exception error) { errors << error }
        }
        if (errors) throw errors.find { it instanceof RuntimeException } ?: errors.min { Build.outcome(it) }
        values
    }

    private void warn(forBuild, forStage) {
        build.worsen(forBuild?.toString())
        if (forStage) build.scope.warnings << (forStage.toString() as Result)
    }

    private static boolean isFault(Exception error) { error instanceof RuntimeException && error.class != RuntimeException }

    private static boolean interrupts(Exception error) { error instanceof FlowInterruptedException && error.actualInterruption }

    void catchError(Map options, Closure body) {
        try {
            body()
        } catch (Exception error) {
            if (isFault(error) || interrupts(error) && options.catchInterruptions == false) throw error
            build.log << "ERROR: $error.message\n"
            warn(options.containsKey('buildResult') ? options.buildResult : 'FAILURE', options.stageResult)
        }
    }

    void warnError(Map options, Closure body) { catchError(options + [buildResult: 'UNSTABLE', stageResult: 'UNSTABLE'], body) }

    def retry(Map options, Closure body) {
        for (int left = options.count as int; ; left--) {
            try {
                return body()
            } catch (Exception error) {
                if (left <= 1 || interrupts(error) || options.conditions) throw error
            }
        }
    }

    def timeout(Map options, Closure body) {
        long deadline = build.now() + TimeUnit.valueOf(options.unit ?: 'MINUTES').toMillis(options.time as long)
        build.within([deadline: Math.min(deadline, build.scope.deadline)], body)
    }

    void waitUntil(Map options, Closure body) {
        if (!(1..100).any { body() }) throw new IllegalStateException('waitUntil never ends')
    }

    def input(Map options) {
        if (!build.request.approve) throw new FlowInterruptedException()
        def values = (options.parameters ?: []).collectEntries { [it.name, valueOf(it)] }
        values.size() > 1 ? values : values.values()[0]
    }

    /** Another job ends as the command `build NAME` is told to. */
    def buildStep(Map options) {
        def failed = build.request.fail["build $options.job".toString()]
        if (options.wait == false) return null
        if (failed && options.propagate != false) throw new FlowInterruptedException(result: Result.FAILURE, actualInterruption: false)
        [result: failed ? 'FAILURE' : 'SUCCESS', number: 1]
    }

    def valueOf(Map parameter) {
        def choices = parameter.choices instanceof List ? parameter.choices : parameter.choices?.readLines()
        def value = build.request.parameters.get(parameter.name)
        if (value == null) value = choices ? choices[0] : parameter.defaultValue
        parameter.symbol == 'booleanParam' ? value.toString() == 'true' : (value == null ? '' : value).toString()
    }

    void declare(List parameters) { parameters.each { build.params[it.name] = valueOf(it) } }

    void propertiesStep(Map options) { options.properties.findAll { it.symbol == 'parameters' }.each { declare(it.value) } }

    Map checkout(Map options) {
        copy(build.project, match(build.project, '**', '', false), build.directory())
        [GIT_PREVIOUS_COMMIT: build.request.changed == null ? null : 'f' * 40, GIT_COMMIT: build.request.commit,
         GIT_BRANCH: build.environment().BRANCH_NAME, GIT_URL: 'https://gitlab.invalid/group/project.git']
    }

    Map git(Map options) { checkout(options) }

    void deleteDir(Map options) { build.directory().deleteDir() }

    void cleanWs(Map options) { build.directory() && build.scope.workspace.deleteDir() }

    def load(Map options) { build.script(readFile(file: options.path)).run() }

    String readTrusted(Map options) { new File(build.project, options.path.toString()).getText('UTF-8') }

    String readFile(Map options) { build.file(options.file).getText('UTF-8') }

    void writeFile(Map options) {
        build.file(options.file).parentFile.mkdirs()
        build.file(options.file).setText(options.text.toString(), 'UTF-8')
    }

    boolean fileExists(Map options) { build.file(options.file).exists() }

    List findFiles(Map options) { match(build.directory(), options.glob, '', true).collect { [path: it, name: it.tokenize('/')[-1]] } }

    private static List match(File folder, includes, excludes, defaultExcludes) {
        if (!folder.exists()) return []
        def scanner = new DirectoryScanner(basedir: folder)
        scanner.includes = (includes ?: '**').toString().tokenize(',')*.trim() as String[]
        scanner.excludes = (excludes ?: '').toString().tokenize(',')*.trim() as String[]
        if (defaultExcludes != false) scanner.addDefaultExcludes()
        scanner.scan()
        scanner.includedFiles.sort() as List
    }

    private static void copy(File from, List names, File to) {
        to.mkdirs()
        for (name in names) {
            def target = new File(to, name)
            target.parentFile.mkdirs()
            Files.copy(new File(from, name).toPath(), target.toPath(), StandardCopyOption.REPLACE_EXISTING, StandardCopyOption.COPY_ATTRIBUTES)
        }
    }

    void stash(Map options) {
        if (options.name =~ /[?*\/\\%!@#$^&|<>\[\]:;]/) throw new IllegalArgumentException("'$options.name' has an unsafe character")
        def names = match(build.directory(), options.includes, options.excludes, options.useDefaultExcludes)
        if (!names && !options.allowEmpty) throw new AbortException("No files included in stash '$options.name'")
        def folder = Files.createTempDirectory(new File(build.request.run).toPath(), 'stash').toFile()
        copy(build.directory(), names, folder)
        stashes[options.name.toString()] = [folder, names]
    }

    void unstash(Map options) {
        def stashed = stashes[options.name.toString()]
        if (!stashed) throw new AbortException("No such saved stash '$options.name'")
        copy(stashed[0], stashed[1], build.directory())
    }

    void archiveArtifacts(Map options) {
        if (options.onlyIfSuccessful && build.result > Result.UNSTABLE) return
        def names = match(build.directory(), options.artifacts, options.excludes, options.defaultExcludes)
        if (!names && !options.allowEmptyArchive) throw new AbortException("No artifacts found that match '$options.artifacts'")
        build.artifacts.addAll(names)
    }

    void junit(Map options) {
        def names = match(build.directory(), options.testResults, '', true)
        if (!names && !options.allowEmptyResults) throw new AbortException('No test report files were found')
        if (names.any { readFile(file: it) =~ /<(failure|error)\b/ }) warn(options.skipMarkingBuildUnstable ? null : 'UNSTABLE', 'UNSTABLE')
    }
}
