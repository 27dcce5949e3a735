// A stand-in for Jenkins that serves many runs: a line of JSON in, a line out. See ../traces.py.
import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic

System.in.newReader('UTF-8').eachLine { line ->
    def answer
    try {
        answer = new Build(new JsonSlurperClassic().parseText(line)).run()
    } catch (Throwable fault) {
        def places = fault.stackTrace.findAll { it.fileName?.endsWith('.groovy') }.take(6)
        answer = [refused: "$fault\n${places.join('\n')}".toString()]
    }
    println JsonOutput.toJson(answer)
}
