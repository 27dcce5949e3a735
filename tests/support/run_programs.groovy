// Runs each program of the JSON file in each scenario, and prints what it passed to `echo` and `sh`. No shell is started.
import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import org.codehaus.groovy.runtime.InvokerHelper

def request = new JsonSlurperClassic().parse(new File(args[0]), 'UTF-8')
println JsonOutput.toJson(request.programs.collect { text ->
    Class program
    try {
        program = new GroovyClassLoader().parseClass(text)
    } catch (Throwable ignored) {
        return null
    }
    request.scenarios.collect { scenario ->
        def trace = []
        int commands = 0
        def binding = new Binding(params: scenario.params)
        binding.echo = { message -> trace << "echo ${message}".toString(); null }
        binding.error = { message -> throw new IOException() }
        binding.catchError = { body -> try { body() } catch (IOException ignored) { }; null }
        binding.retry = { attempts, body ->
            for (left in attempts..1) {
                try { return body() } catch (IOException failure) { if (left == 1) throw failure }
            }
        }
        binding.sh = { given ->
            def named = given instanceof Map ? given : [script: given]
            trace << "sh ${named.script}".toString()
            boolean fails = commands++ == scenario.failing
            if (named.returnStatus) return fails ? 2 : 0
            if (fails) throw new IOException()
            named.returnStdout ? "out${commands}\n".toString() : null
        }
        try {
            InvokerHelper.createScript(program, binding).run()
            trace << 'passed'
        } catch (IOException ignored) {
            trace << 'failed'
        } catch (Throwable ignored) {
            trace << 'crashed'
        }
        trace
    }
})
