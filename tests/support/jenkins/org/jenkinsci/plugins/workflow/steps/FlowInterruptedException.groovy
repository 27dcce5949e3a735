package org.jenkinsci.plugins.workflow.steps

class FlowInterruptedException extends InterruptedException {
    hudson.model.Result result = hudson.model.Result.ABORTED
    boolean actualInterruption = true
    List causes = []
}
