"""What one job does, from taking its agent to keeping its artifacts."""

from dataclasses import field, replace

from cilint.ir.pipeline import Setting
from cilint.ir.steps import Archive, Downstream, Report, Shell, Unknown
from cilint.ir.text import Text
from cilint.migrations.ledger import Subject
from cilint.migrations.to_jenkins import scripts, settings
from cilint.migrations.to_jenkins.artifacts import Handovers, hooks_of, with_caches
from cilint.migrations.to_jenkins.code import (
    Assignment,
    Call,
    Clause,
    Code,
    Items,
    Statement,
    Statements,
    String,
    added,
    around,
    call,
    slot,
    string,
    strings,
)
from cilint.migrations.to_jenkins.environment import JobEnvironment
from cilint.migrations.to_jenkins.placement import in_containers
from cilint.migrations.to_jenkins.schedulers import Submission, submission, tags_of
from cilint.migrations.to_jenkins.sharing import Runs
from cilint.migrations.to_jenkins.tasks import Task
from cilint.migrations.to_jenkins.timing import with_limits
from cilint.records import record


@record
class Body:
    """It is made in two passes, since what jobs share is known only once all of them are prepared."""

    task: Task
    job: JobEnvironment
    label: String = field(default_factory=string)
    batch: Submission | None = None
    items: dict[Shell, list[scripts.Item]] = field(default_factory=dict)

    def prepare(self) -> None:
        task, notes = self.task, self.task.notes
        for unread in task.job.unread:
            notes.out_of_sight(unread, task.pipeline.unread)
        for step in task.steps(Unknown) if not task.job.unread else ():
            notes.manual(Subject.COMMAND, step.span, f"This is not translated: {step.reason}.")
        for setting in task.job.settings:
            settings.account_for(setting, notes)
        if task.job.name == "pages":
            settings.account_for(Setting("pages", None, task.job.span), notes)
        if task.job.placements:
            self.batch = submission(task, self.job)
        self.items = {shell: scripts.items_of(shell, self.job) for shell in task.steps(Shell)}

    def core(self, shared: "Shared", with_axes: bool, with_scripts: bool = True) -> Statements:
        task, job = self.task, self.job
        if not task.job.placements:
            return self._trigger()
        body = self._with_artifacts(self._scripts(shared.scripts, with_scripts), shared.handovers)
        body = (*shared.handovers.fetch(task), *body)
        for setting in task.job.settings:
            body = with_caches(task, setting, job, body) if setting.name == "cache" else body
        handed = shared.handovers.variables_for(task)
        variables = added([strings(job.axes if with_axes else ()), shared.variables.expression(job.entries), handed])
        body = around(call("withEnv", slot("variables", variables)), (*settings.after_checkout(task, job), *body), True)
        if job.reads_dotenv:
            body = around(call("withEnv", slot("handedOn", handed)), body, optional=True)
        credentials = Items(tuple(settings.bindings(task, job)))
        body = around(call("withCredentials", slot("credentials", credentials)), body, optional=True)
        agent = call("onAgent" if task.job.checks_out else "onAgentWithoutCheckout", slot("label", self.label))
        return around(agent, with_limits(task, body))

    def _scripts(self, runs: Runs[String], with_scripts: bool) -> Statements:
        placement = self.task.job.placements[0]
        if placement.container and "shell" in tags_of(placement):
            note = "The tag `shell` is taken for a runner that ignores images, so the script runs on the agent."
            self.job.notes.approximate(Subject.LABEL, placement.container.span, note)
        if self.batch or "shell" in tags_of(placement):
            placement = replace(placement, container=None, services=())
        after = [step for _, step in hooks_of(self.task) if isinstance(step, Shell)]
        steps = {
            shell: scripts.step(
                shell, items if with_scripts else [], runs, placement, None if shell in after else self.batch
            )
            for shell, items in self.items.items()
        }
        body: Statements = tuple(step for shell, step in steps.items() if shell not in after)
        for shell in after:
            last: Statements = (steps[shell],)
            last = around(call("ignoreFailure"), last) if shell.status_ignored else last
            if "CI_JOB_STATUS" in self.job.mentioned:
                last = around(call("withEnv", strings([string("CI_JOB_STATUS=", Code("status"))])), last)
                body = (*body, Assignment("status", string("success")))
                body = (Assignment("def status", string("failed")), Clause("try", body), Clause("finally", last))
            else:
                body = (Clause("try", body), Clause("finally", last))
        return in_containers(placement, self.job, body)

    def _with_artifacts(self, body: Statements, handovers: Handovers) -> Statements:
        kept: dict[str, list[Statement]] = {"success": [], "failure": [], "always": []}
        for outcome, step in hooks_of(self.task):
            if isinstance(step, Archive | Report):
                kept[outcome] += handovers.keep(self.task, step, self.job)
        clauses = []
        if kept["failure"]:
            clauses.append(Clause("catch (failure)", (*kept["failure"], Code("throw failure"))))
        if kept["always"]:
            clauses.append(Clause("finally", tuple(kept["always"])))
        return (*((Clause("try", body), *clauses) if clauses else body), *kept["success"])

    def _trigger(self) -> Statements:
        notes = self.task.notes
        for step in self.task.steps(Downstream):
            if step.parameters:
                note = "Its variables go to the pipeline that it starts, and are not set in its own stage."
                notes.approximate(Subject.VARIABLE, step.span, note)
            if self.task.has_child:
                note = "The child pipeline's jobs are stages of this build, and start after this one."
                if step.waits and not self.task.child_groups:
                    note += " Later jobs do not wait for them."
                notes.approximate(Subject.COMMAND, step.span, note)
                return (call("echo", "The stages that start with this one's name are its child pipeline"),)
            if notes.untranslated and step.target is None:
                return ()
            if step.target is None:
                note = (
                    "The child pipeline is generated, or is in another project. Migrate it, and start it with `build`."
                )
                notes.manual(Subject.COMMAND, step.span, note)
                return ()
            return (self._build(step, step.target),)
        return ()

    def _build(self, step: Downstream, target: Text) -> Call:
        branch = step.settings.get("branch")
        path = self.job.early_text(target, Subject.COMMAND)
        if isinstance(branch, Text):
            name = self.job.early_text(self.task.expanded(branch), Subject.COMMAND)
            encoded = (
                part.replace("/", "%2F") if isinstance(part, str) else Code(f"({part.text}).replace('/', '%2F')")
                for part in name.parts
            )
            path = string(path, "/", *encoded)
        given = step.settings.get("inputs")
        inputs = (
            {name: value for name, value in given.items() if isinstance(value, Text)} if isinstance(given, dict) else {}
        )
        parameters = Items(
            tuple(
                call("string", name=name, value=self.job.early_text(text, Subject.VARIABLE))
                for name, text in (step.parameters | inputs).items()
            )
        )
        note = f"Create the Jenkins job {target.shown}, with a parameter for each variable that it is given."
        self.job.notes.setup(Subject.COMMAND, step.span, note)
        passed = [slot("parameters", parameters, "parameters")] if parameters.values else []
        return call("build", slot("project", string("/", path), "job"), *passed, wait=step.waits)


@record
class Shared:
    scripts: Runs[String]
    variables: Runs[String]
    handovers: Handovers
