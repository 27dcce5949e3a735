/** Resolves names as CpsScript does: the binding, then globals, then the environment; methods fall back to steps. */
abstract class PipelineScript extends Script {
    private Build theBuild

    void attach(Build build) { theBuild = build }

    def methodMissing(String name, arguments) {
        if (binding.hasVariable(name) && binding.getVariable(name) instanceof Closure) return binding.getVariable(name).call(*arguments)
        if (name == 'pipeline') return new Declarative(build: theBuild, script: this).run(*arguments)
        def library = theBuild.library(name)
        library ? library.invokeMethod('call', arguments) : theBuild.steps.perform(name, arguments as List)
    }

    def propertyMissing(String name) {
        if (name == 'steps') return this
        def value = theBuild.globals.containsKey(name) ? theBuild.globals[name] : theBuild.library(name) ?: theBuild.environment()[name]
        if (value == null) throw new MissingPropertyException(name, Binding)
        value
    }

    void println(Object message) { theBuild.steps.perform('echo', [message]) }

    void print(Object message) { println(message) }

    void sleepStep(time) { theBuild.steps.perform('sleep', [time]) }
}
