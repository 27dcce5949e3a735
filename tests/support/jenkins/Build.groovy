import groovy.transform.CompileStatic
import hudson.AbortException
import hudson.model.Result
import java.util.concurrent.TimeUnit
import org.codehaus.groovy.control.CompilerConfiguration
import org.codehaus.groovy.control.customizers.ImportCustomizer
import org.jenkinsci.plugins.workflow.steps.FlowInterruptedException

@interface NonCPS {}

@interface Library { String[] value() }

/** The state of one run. */
class Build {
    static final Map<String, Class> COMPILED = [:]
    static final Map CAUSES = [
        web     : 'hudson.model.Cause$UserIdCause',
        schedule: 'hudson.triggers.TimerTrigger$TimerTriggerCause',
        pipeline: 'hudson.model.Cause$UpstreamCause',
    ].withDefault { 'jenkins.branch.BranchEventCause' }

    Map request
    File project
    Binding binding = new Binding()
    Steps steps = new Steps(build: this)
    Map globals
    Map params = [:]
    Map assigned = names()  // by `env.X = ...`
    Map libraries = [:]
    Result result
    Map jobs = [:]
    List recorded = []
    List artifacts = []
    StringBuilder log = new StringBuilder()
    long slept = 0
    // What the enclosing blocks have set.
    Map scope = [overrides: names(), machine: [:], job: '', warnings: [], deadline: Long.MAX_VALUE]

    Build(Map request) {
        this.request = request
        project = new File(request.run, 'project')
        params.putAll(request.parameters)
        globals = [env: new Environment(this), params: params, currentBuild: new CurrentBuild(build: this),
                   docker: new Docker(steps: steps), scm: [branches: [[name: request.branch]], extensions: [], userRemoteConfigs: [[url: 'project.git']]]]
    }

    static Map names() { new TreeMap(String.CASE_INSENSITIVE_ORDER) }

    Map run() {
        try {
            script(new File(project, request.entry).getText('UTF-8')).run()
        } catch (Exception error) {
            // Jenkins would fail the build on these too, but in a test they mean that the code is wrong.
            if (error instanceof RuntimeException && error.class != RuntimeException) throw error
            log << "ERROR: $error.message\n"
            worsen(outcome(error))
        }
        [result: "${result ?: 'SUCCESS'}", jobs: jobs, steps: recorded, artifacts: artifacts, log: log.toString()]
    }

    Script script(String text, Binding variables = binding) {
        if (!COMPILED[text]) {
            def configuration = new CompilerConfiguration(scriptBaseClass: PipelineScript.name)
            configuration.addCompilationCustomizers(new ImportCustomizer().addStarImports('hudson.model'), new SleepAsStep())
            // A closure's own `equals` would take the call before its delegate does.
            def code = text.replaceAll(/(?<![.\w])equals(?=[ (]+(?:expected|actual):)/, 'delegate.equals')
            COMPILED[text] = new GroovyClassLoader(Build.classLoader, configuration).parseClass(code, 'WorkflowScript.groovy')
        }
        PipelineScript script = COMPILED[text].newInstance()
        script.binding = variables
        script.attach(this)
        script
    }

    Script library(String name) {
        if (!libraries.containsKey(name)) {
            libraries[name] = null
            project.eachFileRecurse { if (it.path.endsWith("/vars/${name}.groovy")) libraries[name] = script(it.getText('UTF-8'), new Binding()) }
        }
        libraries[name]
    }

    static Result outcome(Throwable error) { error instanceof FlowInterruptedException ? error.result : Result.FAILURE }

    void worsen(other) { if (other) result = [result, other as Result].max() }

    def within(Map changes, Closure body) {
        def outer = scope
        scope = outer + changes
        try { body() } finally { scope = outer }
    }

    def overriding(Map variables, Closure body) {
        def overrides = names()
        overrides.putAll(scope.overrides)
        variables.each { name, value ->
            def base = name.toString().tokenize('+')[0]
            overrides[base] = base == name.toString() ? value.toString() : [value, overrides[base] ?: environment()[base]].findAll().join(':')
        }
        within([overrides: overrides], body)
    }

    Map environment() {
        def all = names()
        all.putAll(request.machine + request.site + scope.machine)
        all.putAll(BUILD_NUMBER: '1', BUILD_ID: '1', BUILD_TAG: 'jenkins-project-1', JOB_NAME: 'group/project', JOB_BASE_NAME: 'project', CI: 'true',
                BUILD_URL: 'https://jenkins.invalid/job/project/1/', JOB_URL: 'https://jenkins.invalid/job/project/', JENKINS_URL: 'https://jenkins.invalid/')
        if (request.event == 'merge_request_event') {
            all.putAll(BRANCH_NAME: 'PR-7', CHANGE_ID: '7', CHANGE_BRANCH: request.branch, CHANGE_TARGET: 'main')
        } else {
            all.BRANCH_NAME = request.tag ?: request.branch
            if (request.tag) all.TAG_NAME = request.tag
            if (all.BRANCH_NAME == 'main') all.BRANCH_IS_PRIMARY = 'true'
        }
        params.each { name, value -> all[name] = value.toString() }
        all.putAll(assigned)
        scope.overrides.each { name, value -> value ? all.put(name, value) : all.remove(name) }
        all
    }

    File directory() {
        if (!scope.workspace) throw new IllegalStateException('this step needs a node')
        scope.directory
    }

    File file(path) { directory().toPath().resolve(path.toString()).normalize().toFile() }

    long now() { System.currentTimeMillis() + slept }

    void record(String step, arguments) { recorded << [step: step, arguments: plain(arguments), job: scope.job, label: scope.label] }

    static plain(value) {
        if (value instanceof Map) return value.collectEntries { name, item -> [name.toString(), plain(item)] }
        if (value instanceof Collection) return value.collect { plain(it) }
        value == null || value instanceof Boolean || value instanceof Number ? value : value.toString()
    }

    /** Runs a script as the durable task plugin does. */
    def execute(Map options, String suffix, Closure command) {
        def folder = directory()
        folder.mkdirs()
        def (text, output, errors) = [suffix, '.out', '.err'].collect { new File(request.run, "step$it") }
        text.delete()
        text.setText(options.script.toString(), 'UTF-8')
        text.setExecutable(true)
        def place = [HARNESS_JOB: scope.job, HARNESS_LABEL: scope.label, HARNESS_WORKSPACE: scope.workspace.path,
                     HARNESS_IMAGE: scope.image ?: '', HARNESS_DOCKER: scope.docker ?: '']
        def variables = (scope.containerVariables ?: [:]) + environment() + place
        def status = launch(command(text.path), folder, variables, output, errors, Math.min(scope.deadline - now(), 60000L))
        log << errors.getText('UTF-8') << (options.returnStdout ? '' : output.getText('UTF-8'))
        if (status == null) throw new FlowInterruptedException()
        if (options.returnStatus) return status
        if (status) throw new AbortException("script returned exit code $status")
        options.returnStdout ? output.getText('UTF-8') : null
    }

    @CompileStatic
    static Integer launch(List<String> command, File folder, Map<String, String> variables, File output, File errors, long limit) {
        List<String> words = ['env', '-i']
        variables.each { String name, String value -> words << name + '=' + value }
        Process process = new ProcessBuilder(words + command).directory(folder)
                .redirectInput(new File('/dev/null')).redirectOutput(output).redirectError(errors).start()
        if (process.waitFor(limit, TimeUnit.MILLISECONDS)) return process.exitValue()
        Object[] descendants = process.descendants().toArray()
        process.destroyForcibly()
        for (Object descendant : descendants) ((ProcessHandle) descendant).destroyForcibly()
        null
    }
}

class Environment {
    private final Build build

    Environment(Build build) { this.build = build }

    def getProperty(String name) { this.@build.environment()[name] }

    void setProperty(String name, value) { this.@build.assigned[name] = String.valueOf(value) }
}

class CurrentBuild {
    Build build
    String description, displayName = '#1', fullDisplayName = 'project #1', projectName = 'project'
    int number = 1
    long startTimeInMillis = System.currentTimeMillis()
    def previousBuild

    String getResult() { build.result?.name() }

    void setResult(value) { build.worsen(value?.toString()) }

    String getCurrentResult() { getResult() ?: 'SUCCESS' }

    boolean resultIsBetterOrEqualTo(String other) { (currentResult as Result) <= (other as Result) }

    boolean resultIsWorseOrEqualTo(String other) { (currentResult as Result) >= (other as Result) }

    List getBuildCauses(String type = null) { [[_class: Build.CAUSES[build.request.event]]].findAll { type in [null, it._class] } }

    List getChangeSets() {
        def paths = build.request.changed
        paths ? [[items: [[msg: build.request.message, affectedPaths: paths, affectedFiles: paths.collect { [path: it] }]]]] : []
    }
}

class Docker {
    Steps steps

    Image image(name) { new Image(id: name, steps: steps) }

    Image build(name, arguments = '.') {
        steps.sh(script: "docker build -t $name $arguments")
        image(name)
    }

    def withRegistry(url, credentials = null, Closure body) { steps.perform('withDockerRegistry', [[url: url, credentialsId: credentials], body]) }
}

class Image {
    String id
    Steps steps

    String imageName() { id }

    def inside(arguments = '', Closure body) { steps.withDockerContainer([image: id, args: arguments], body) }

    def withRun(arguments = '', command = '', Closure body) {
        steps.build.directory()
        steps.build.record('withRun', [image: id, args: arguments, command: command])
        body([id: "container-of-$id"])
    }

    void pull() { steps.build.record('pull', [image: id]) }

    void push(tag = null) { steps.sh(script: "docker push ${tag ? id.replaceFirst(/:[^:\/]*$/, '') + ':' + tag : id}") }
}
