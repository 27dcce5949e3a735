"""Runs the passes of a migration in order, and puts the file together."""

from collections.abc import Hashable, Iterator

from cilint.gitlab.comments import comment_above
from cilint.gitlab.pipeline import GitLabPipeline
from cilint.ir.conditions import FALSE, TRUE, Condition, all_of
from cilint.ir.pipeline import Parameter
from cilint.ir.solver import Solver
from cilint.ir.steps import Shell
from cilint.migrations.ledger import Ledger, Migration, Subject
from cilint.migrations.tables import table
from cilint.migrations.to_jenkins import failures, helpers, layout, preamble, settings, timing
from cilint.migrations.to_jenkins.code import (
    NOTHING,
    Assignment,
    Call,
    Clause,
    Code,
    Comment,
    Statement,
    Statements,
    walk,
)
from cilint.migrations.to_jenkins.environment import Environments
from cilint.migrations.to_jenkins.layout import Phase, Unit
from cilint.migrations.to_jenkins.meanings import Level, Meanings
from cilint.migrations.to_jenkins.naming import common_start, function_name, owner
from cilint.migrations.to_jenkins.notes import Notes
from cilint.migrations.to_jenkins.placement import Labels
from cilint.migrations.to_jenkins.printing import printed
from cilint.migrations.to_jenkins.sharing import Functions, as_function, hoist_variables, shape
from cilint.migrations.to_jenkins.stages import MOST_DECLARED_STAGES, Stages, needs_script, stage, steps
from cilint.migrations.to_jenkins.tasks import gather, is_optional
from cilint.migrations.to_jenkins.units import Units, settle_guards
from cilint.migrations.to_jenkins.uses import Uses
from cilint.migrations.to_jenkins.values import Values
from cilint.project.project import Project

MOST_INLINE_JOBS = 12  # past which every job's body is a function, to keep `pipeline { }` within one JVM method
DEEPEST_INLINE = 2  # blocks in a body that stays in its stage
MOST_NAMED_WAITS = 3


class Jenkinsfile:
    def __init__(self, pipeline: GitLabPipeline, project: Project) -> None:
        self.pipeline = pipeline
        self.ledger = Ledger()
        self.notes = Notes(self.ledger)
        self.top = pipeline.source.span(0, 0)
        self.functions = Functions()
        self.labels = Labels(project.config.labels)
        tasks, uses = gather(pipeline, self.ledger), Uses(project)
        pipelines = list(dict.fromkeys([pipeline, *(task.pipeline for task in tasks)]))
        self.parameters = {name: each for read in reversed(pipelines) for name, each in read.parameters.items()}
        secrets = {name for task in tasks for name in settings.declared_secrets(task)}
        handed_on = {name for task in tasks for name in uses.handed_on(task)}
        self.values = Values(
            self.parameters, Solver.for_pipeline(*pipelines), Meanings(secrets, handed_on), self.functions
        )
        self.trigger: Condition = TRUE
        if guard := pipeline.trigger:
            self.notes.exact(Subject.GUARD, guard.span)
            self.trigger = self.values.simplified(self.values.condition(guard.condition, guard.span, self.notes), TRUE)
        self.tasks = settle_guards(tasks, self.values, self.trigger)
        self.environments = Environments(pipeline, self.tasks, self.values, uses, self.notes)
        self.switches = {task.switch: task for task in self.tasks if any(map(is_optional, task.starts))}
        self.values.switches.update(self.switches)

    def migration(self) -> Migration:
        builder = Units(self.tasks, self.environments, self.labels, self.functions)
        units = builder.all()
        layout.link(units)
        phases = layout.arrange(units)
        failures.choose_catchers(phases)
        failures.set_guards(units, self.values.start_test)
        failures.prefer_the_result(phases, tests_once=len(units) <= MOST_DECLARED_STAGES)
        self._account_for_order(phases, units)
        if len(units) <= MOST_DECLARED_STAGES:
            self._share_variables(phases)
        self._share_bodies(units)
        stages = Stages(units, self.trigger, self.values.guards, self.functions, builder.names)
        written = stages.write(phases)
        for setting in self.pipeline.settings:
            settings.account_for(setting, self.notes)
        first = list(preamble.first_stages(self.tasks, self.values, builder.names))
        if pairs := failures.refusals(units, self.trigger, self.values.solver):
            first.append(stages.refusal(pairs))
        if failure := self.notes.failure():
            first.append(stage(builder.names.take("Not migrated"), "", steps(failure)))
        last = [stage(builder.names.take("Includes"), "", steps(failure))] if (failure := self._unread(units)) else []
        if any(placement.label is TRUE for task in self.tasks for placement in task.job.placements):
            first, last = [*last, *first], []  # an include may hold the default tags, so no job may go to any agent
        elif last and units:
            note = "The jobs run before the stage `Includes` fails, without any job or rule that an include adds."
            self.notes.approximate(Subject.SETTING, self.top, note)
        jobs: dict[str, tuple[str, ...]] = dict.fromkeys((job.name for job in self.pipeline.jobs), ())
        for unit in (unit for unit in units if all_of(self.trigger, unit.task.present, unit.guard) is not FALSE):
            for task, name in zip(unit.tasks, stages.cell_names[unit], strict=True):
                jobs[task.notes.jobs[0]] += (name,)
        return Migration(self._text((*first, *written, *last)), self.ledger, jobs, self.labels.meanings)

    def _unread(self, units: list[Unit]) -> Statements:
        notes = Notes(self.ledger)
        for pipeline in dict.fromkeys([self.pipeline, *(task.pipeline for task in self.tasks)]):
            for unread in pipeline.unread:
                notes.out_of_sight(unread, pipeline.unread)
        if not units and not notes.untranslated:
            notes.manual(Subject.COMMAND, self.top, "The file has no jobs. Migrate the one that includes it.")
        return notes.failure()

    def _account_for_order(self, phases: list[Phase], units: list[Unit]) -> None:
        for unit, earlier in layout.with_earlier(phases):
            extra = earlier & ~unit.waits
            names = [
                other.name for other, _ in zip(layout.members(extra, units), range(MOST_NAMED_WAITS), strict=False)
            ]
            more = f" and {extra.bit_count() - len(names)} more" if extra.bit_count() > len(names) else ""
            for task in unit.tasks:
                if extra:
                    note = f"The graph does not nest, so it also waits for {', '.join(reversed(names))}{more}."
                    task.notes.approximate(Subject.ORDER, task.job.span, f"{note} Their failure does not skip it.")
                else:
                    task.notes.exact(Subject.ORDER, task.job.span)

    def _share_variables(self, phases: list[Phase]) -> None:
        """A chain that has a stage of its own sets there what all its jobs set."""
        for chain in (chain for phase in phases if len(phase) > 1 for chain in phase if len(chain) > 1):
            variables, cores = hoist_variables([unit.core for unit in chain], self.environments.at(Level.AGENT))
            for unit, core in zip(chain, cores, strict=True):
                unit.core, unit.chain_variables = core, variables

    def _share_bodies(self, units: list[Unit]) -> None:
        alike: dict[Hashable, list[Unit]] = {}
        for unit in units:
            if unit.task.job.placements:
                alike.setdefault(shape(unit.core), []).append(unit)
        for group in alike.values():
            timing.settle_timeouts(group)
            if len(group) > 1 or len(units) > MOST_INLINE_JOBS or not _is_plain(group[0].core):
                title, comment = _template(group)
                title = group[0].name if function_name(title, "job") in self.functions.names.uses else title
                calls = as_function(self.functions, title, comment, [unit.core for unit in group])
                for unit, core in zip(group, calls, strict=True):
                    unit.core = core

    def _sections(self, stages: Statements) -> Iterator[Statement]:
        yield Code("agent none")
        declared = [preamble.parameter(each) for each in self.parameters.values()]
        for name, task in self.switches.items():
            description = f"Run {task.family or task.name}"
            declared.append(preamble.parameter(Parameter(name, task.job.span, "boolean", description=description)))
        if declared:
            yield Clause("parameters", tuple(declared))
        if variables := self.environments.at(Level.PIPELINE):
            yield Clause("environment", tuple(Assignment(name, value) for name, value in variables.items()))
        yield Clause("stages", stages)

    def _text(self, stages: Statements) -> str:
        parts = [printed((Clause("pipeline", tuple(self._sections(stages))),))]
        used = helpers.names_in(parts[0])
        texts = {name: printed(definition) for name, definition in self.functions.definitions.items()}
        called: set[str] = set()
        while found := (used & texts.keys()) - called:
            called |= found
            used |= helpers.names_in("".join(texts[name] for name in found))
        order = ("Stages", "Branches", "Job", "Script", "Variables", "Value", "Rules", "Check")
        parts += [
            text
            for kind in order
            for name, text in texts.items()
            if name in called and name.rstrip("0123456789").endswith(kind)
        ]
        own = list(map(printed, preamble.agent_functions(self.environments.at(Level.AGENT), self.values, used)))
        used |= helpers.names_in("".join(own))
        above, below = helpers.needed_by(used)
        plugins = sorted({plugin for name, plugin in table("to-jenkins")["plugins"].items() if name in used})
        note = "Create a multibranch Pipeline job for this file"
        note += f", and install these plugins: {', '.join(plugins)}." if plugins else "."
        self.notes.setup(Subject.SETTING, self.top, note)
        comment = [printed((Comment(self.pipeline.comment),))] if self.pipeline.comment else []
        return "\n".join([*comment, *(f"{each}\n" for each in above), *parts, *own, *(f"{each}\n" for each in below)])


def _is_plain(body: Statements) -> bool:
    """Whether it can stand in its stage: it is shallow, and needs no `script` block."""
    blocks = [each for each in walk(body) if isinstance(each, Call) and each.body]
    depth = sum(not block.optional or block.arguments[0].value != NOTHING for block in blocks)
    return depth <= DEEPEST_INLINE and not needs_script(body)


def _template(group: list[Unit]) -> tuple[str, str]:
    """A name for what these jobs have in common, and the comment above it."""
    if len(group) == 1:
        return group[0].name, ""
    shells = group[0].task.steps(Shell)
    title = owner(shells[0].span) if shells else ""
    for origin in group[0].task.job.origins:
        if origin.name.lstrip(".&") == title.lstrip("."):
            return title, comment_above(origin.definition)
    return common_start([unit.name for unit in group]) or title, ""
