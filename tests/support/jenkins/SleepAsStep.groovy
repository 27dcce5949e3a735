import org.codehaus.groovy.ast.ClassNode
import org.codehaus.groovy.ast.CodeVisitorSupport
import org.codehaus.groovy.ast.expr.ConstantExpression
import org.codehaus.groovy.ast.expr.MethodCallExpression
import org.codehaus.groovy.classgen.GeneratorContext
import org.codehaus.groovy.control.CompilePhase
import org.codehaus.groovy.control.SourceUnit
import org.codehaus.groovy.control.customizers.CompilationCustomizer

/** Every Groovy object has a `sleep` in milliseconds, which on Jenkins gives way to the step. */
class SleepAsStep extends CompilationCustomizer {
    SleepAsStep() { super(CompilePhase.CONVERSION) }

    void call(SourceUnit source, GeneratorContext context, ClassNode type) { type.methods*.code*.visit(new Renamer()) }
}

class Renamer extends CodeVisitorSupport {
    void visitMethodCallExpression(MethodCallExpression call) {
        if (call.implicitThis && call.methodAsString == 'sleep') call.method = new ConstantExpression('sleepStep')
        super.visitMethodCallExpression(call)
    }
}
