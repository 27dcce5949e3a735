import hudson.model.Result
import org.apache.tools.ant.types.selectors.SelectorUtils

/** The directives of one block, unevaluated: each has a name, arguments and perhaps a body. */
class Section {
    private Script script
    private List allowed
    private List entries = []

    /** With no list of allowed names, every call that is not one of the script's own methods is a directive. */
    static List read(Script script, Closure block, String allowed = null) {
        def section = new Section()
        section.@script = script
        section.@allowed = allowed?.tokenize()
        def copy = block?.rehydrate(section, script, script)
        copy?.resolveStrategy = Closure.DELEGATE_ONLY
        copy?.call()
        section.@entries
    }

    def invokeMethod(String name, Object given) {
        List arguments = given as List
        def isOwn = this.@script.class.declaredMethods.any { it.name == name }
        if (this.@allowed == null ? isOwn : !this.@allowed.contains(name)) return this.@script.invokeMethod(name, given)
        def body = arguments && arguments[-1] instanceof Closure ? arguments.pop() : null
        def entry = [name: name, value: arguments[0], arguments: arguments, body: body]
        this.@entries << entry
        entry
    }

    // Every object has a method of this name, which would hide the directive.
    def equals(Map arguments) { invokeMethod('equals', [arguments] as Object[]) }

    def getProperty(String name) { name in ['any', 'none'] ? name : this.@script.getProperty(name) }
}

/** An `environment` block, whose values may use the ones before them. */
class Assignments {
    private Script script
    private Map values = [:]

    static Map read(Script script, Closure block) {
        def assignments = new Assignments()
        assignments.@script = script
        def copy = block?.rehydrate(assignments, script, script)
        copy?.resolveStrategy = Closure.DELEGATE_ONLY
        copy?.call()
        assignments.@values
    }

    void setProperty(String name, value) { this.@values[name] = value }

    def getProperty(String name) {
        if (this.@values.containsKey(name)) return this.@values[name]
        if (name == 'env') return this.@script.env.@build.environment() + this.@values
        try { this.@script.getProperty(name) } catch (MissingPropertyException ignored) { null }
    }

    def invokeMethod(String name, Object arguments) { name == 'credentials' ? [credential: arguments[0]] : this.@script.invokeMethod(name, arguments) }
}

/** Runs `pipeline { }` in the order that the Declarative plugin does. */
class Declarative {
    static final String SHARED = 'agent environment options tools post stages'
    static final String STAGE = "$SHARED when input steps parallel matrix failFast"
    static final String TESTS = 'branch tag buildingTag changeRequest environment equals expression changeset changelog triggeredBy isRestartedRun not allOf anyOf'
    static final List OUTCOMES = 'always changed fixed regression aborted success unsuccessful unstable failure notBuilt cleanup'.tokenize()
    static final List WRAPPERS = ['timeout', 'retry', 'lock', 'timestamps', 'ansiColor', 'catchError', 'warnError']

    Build build
    Script script
    Map settings  // the pipeline's options

    Map directives(Closure block, String allowed) {
        def entries = Section.read(script, block, allowed)
        if (entries*.name.unique().size() < entries.size()) throw new IllegalArgumentException("a section is repeated in ${entries*.name}")
        entries.collectEntries { [it.name, it] }
    }

    def evaluate(Closure block) { block.rehydrate(script, script, script).call() }

    void run(Closure block) {
        def root = directives(block, "$SHARED parameters triggers libraries")
        if (!root.agent || !root.stages) throw new IllegalArgumentException('a pipeline needs an agent and stages')
        build.steps.declare(Section.read(script, root.parameters?.body).collect { it.value + [symbol: it.name] })
        settings = Section.read(script, root.options?.body).collectEntries { [it.name, it] }
        onAgent(root.agent, settings) {
            withVariables(root.environment) {
                withPost(root.post, true) { wrapped(settings.values() as List) { sequence(root.stages.body) } }
            }
        }
    }

    List stagesOf(Closure block) {
        def stages = Section.read(script, block, 'stage')
        if (!stages || stages*.value.unique().size() < stages.size()) throw new IllegalArgumentException("no stages, or repeated names: ${stages*.value}")
        stages
    }

    void sequence(Closure block) {
        for (entry in stagesOf(block)) {
            if (settings.skipStagesAfterUnstable && build.result == Result.UNSTABLE) return
            stage(entry.value.toString(), directives(entry.body, STAGE))
        }
    }

    void stage(String name, Map parts) {
        if (['steps', 'stages', 'parallel', 'matrix'].count { parts[it] } != 1) throw new IllegalArgumentException("stage $name needs one body")
        if ((parts.parallel || parts.matrix) && (parts.agent || build.scope.inParallel)) {
            throw new IllegalArgumentException("stage $name cannot be parallel: it has an agent, or is in a parallel stage")
        }
        def tests = { Section.read(script, parts.when?.body, "$TESTS beforeAgent beforeInput beforeOptions") }
        def moment = ['beforeOptions', 'beforeInput', 'beforeAgent'].find { flag -> tests().any { it.name == flag && it.value } }
        def skipped = false
        def guarded = { at, Closure body ->
            skipped = moment == at && !tests().every { it.name.startsWith('before') || holds(it) }
            if (!skipped) body()
        }
        build.steps.stage(name: name) {
            guarded('beforeOptions') {
                def options = Section.read(script, parts.options?.body)
                wrapped(options) {
                    guarded('beforeInput') {
                        withInput(parts.input) {
                            guarded('beforeAgent') {
                                onAgent(parts.agent, settings + options.collectEntries { [it.name, it] }) {
                                    guarded(null) { withVariables(parts.environment) { withPost(parts.post, false) { contents(parts) } } }
                                }
                            }
                        }
                    }
                }
            }
        }
        if (skipped) build.jobs.remove(name)
    }

    void contents(Map parts) {
        if (parts.steps) {
            evaluate(parts.steps.body)
        } else if (parts.stages) {
            sequence(parts.stages.body)
        } else {
            Map branches = parts.matrix ? cells(parts.matrix.body) : stagesOf(parts.parallel.body).collectEntries { entry ->
                [entry.value, { stage(entry.value.toString(), directives(entry.body, STAGE)) }]
            }
            build.within(inParallel: true) { build.steps.parallel(branches + [failFast: parts.failFast?.value || settings.parallelsAlwaysFailFast]) }
        }
    }

    Map cells(Closure block) {
        def parts = directives(block, "$SHARED when input axes excludes")
        def axesOf = { body -> Section.read(script, body, 'axis').collect { directives(it.body, 'name values notValues') } }
        def excludes = Section.read(script, parts.excludes?.body, 'exclude').collect { axesOf(it.body) }
        def all = axesOf(parts.axes.body).inject([[:]]) { cells, axis ->
            axis.values.arguments.collectMany { value -> cells.collect { it + [(axis.name.value): value.toString()] } }
        }
        all.findAll { cell ->
            !excludes.any { it.every { axis -> (cell[axis.name.value] in (axis.values ?: axis.notValues).arguments) == (axis.values != null) } }
        }.collectEntries { cell ->
            String name = 'Matrix - ' + cell.collect { axis, value -> "$axis = '$value'" }.join(', ')
            [name, { build.overriding(cell) { stage(name, parts) } }]
        }
    }

    void wrapped(List options, Closure body) {
        def wrappers = options.findAll { it.name in WRAPPERS }
        wrappers ? build.steps.perform(wrappers[0].name, wrappers[0].arguments + [{ -> wrapped(wrappers.tail(), body) }]) : body()
    }

    void withInput(Map input, Closure body) {
        def parts = directives(input?.body, 'message ok id submitter submitterParameter parameters')
        if (parts) build.steps.perform('input', [[message: parts.message.value]])
        def asked = Section.read(script, parts.parameters?.body).collectEntries { [it.value.name, build.steps.valueOf(it.value + [symbol: it.name])] }
        build.overriding(asked, body)
    }

    void withVariables(Map section, Closure body) {
        def variables = [:]
        Assignments.read(script, section?.body).each { name, value ->
            variables[name] = value instanceof Map ? build.steps.secret(value.credential) : String.valueOf(value)
            if (value instanceof Map) variables += ["${name}_USR": "user-$value.credential", "${name}_PSW": variables[name]]
        }
        build.overriding(variables, body)
    }

    void withPost(Map section, boolean isRoot, Closure body) {
        Exception failure
        try { body() } catch (Exception error) { failure = error }
        if (isRoot && failure) build.worsen(Build.outcome(failure))
        def hooks = directives(section?.body, OUTCOMES.join(' '))
        for (outcome in OUTCOMES.findAll { hooks[it] }) {
            String result = [Result.SUCCESS, build.result, failure ? Build.outcome(failure) : null, *build.scope.warnings].max()
            def fits = [always: true, cleanup: true, changed: true, unsuccessful: result != 'SUCCESS'][outcome] || outcome.equalsIgnoreCase(result - '_')
            try { if (fits) evaluate(hooks[outcome].body) } catch (Exception error) { failure = failure ?: error }
        }
        if (failure) throw failure
    }

    void onAgent(Map agent, Map options, Closure body) {
        if (!agent || agent.value == 'none') {
            body()
            return
        }
        def kind = agent.body ? Section.read(script, agent.body, 'label node docker dockerfile kubernetes')[0] : [name: 'label', value: '']
        def names = 'label customWorkspace image args reuseNode alwaysPull registryUrl registryCredentialsId filename dir additionalBuildArgs yaml yamlFile defaultContainer inheritFrom cloud'
        Map given = kind.body ? directives(kind.body, names).collectEntries { [it.key, it.value.value] } : [(kind.name == 'docker' ? 'image' : 'label'): kind.value]
        if (kind.name == 'dockerfile' && !kind.body) given = [:]
        def inside = { ->
            if (kind.name == 'dockerfile') {
                def folder = given.dir ?: '.'
                given.image = build.globals.docker.build('agent', "${given.additionalBuildArgs ?: ''} -f $folder/${given.filename ?: 'Dockerfile'} $folder").id
            }
            given.image ? build.steps.perform('withDockerContainer', [[image: given.image, args: given.args], body]) : body()
        }
        def checkedOut = { ->
            def skips = options.skipDefaultCheckout && options.skipDefaultCheckout.value != false
            skips ? inside() : build.overriding(build.steps.checkout([:]), inside)
        }
        if (given.reuseNode && build.scope.workspace) inside()
        else build.steps.perform('node', [given.label ?: '', { -> given.customWorkspace ? build.steps.ws([dir: given.customWorkspace], checkedOut) : checkedOut() }])
    }

    static boolean compares(test, String actual, String comparator = 'GLOB') {
        String pattern = test instanceof Map ? test.pattern : test
        switch (test instanceof Map && test.comparator ? test.comparator : comparator) {
            case 'EQUALS': return actual == pattern
            case 'REGEXP': return actual ==~ pattern
            default: return SelectorUtils.matchPath(pattern, actual, test instanceof Map && test.caseSensitive)
        }
    }

    boolean holds(Map test) {
        def env = build.environment(), value = test.value
        switch (test.name) {
            case 'not': return !holds(Section.read(script, test.body, TESTS)[0])
            case 'allOf': return Section.read(script, test.body, TESTS).every { holds(it) }
            case 'anyOf': return Section.read(script, test.body, TESTS).any { holds(it) }
            case 'expression': return evaluate(test.body)
            case 'branch': return compares(value, env.BRANCH_NAME)
            case 'buildingTag': return env.TAG_NAME
            case 'tag': return env.TAG_NAME && (!value || compares(value, env.TAG_NAME))
            case 'changeRequest':
                return env.CHANGE_ID && (value ?: [:]).every { name, pattern -> name == 'comparator' || compares(pattern, env["CHANGE_$name".toString()] ?: '', value.comparator ?: 'EQUALS') }
            case 'environment': return value.ignoreCase ? value.value.equalsIgnoreCase(env[value.name] ?: '') : value.value == (env[value.name] ?: '')
            case 'equals': return value.expected == value.actual
            case 'changeset': return build.request.changed?.any { compares(value, it) }
            case 'changelog': return build.request.changed && build.request.message ==~ "(?ms)$value"
            case 'triggeredBy': return Build.CAUSES[build.request.event].split(/[.$]/)[-1].toLowerCase().startsWith((value instanceof Map ? value.cause : value).toLowerCase())
            default: return false
        }
    }
}
