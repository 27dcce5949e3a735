"""Scripted steps, globals and other files, as the IR has them."""

import pytest

from cilint.ir import steps as ir
from cilint.ir.conditions import FALSE, TRUE, Equals, Exists, Matches, Opaque, atoms, negate
from cilint.ir.labels import show_label
from cilint.ir.references import BRANCH, EVENT, REQUEST, RESULT, TAG, Kind, Reference
from cilint.jenkins.reader import read
from cilint.project.config import Config
from tests.support.programs import PARAMETERS, read_text

A = Equals(Reference(Kind.PARAMETER, "A"), "true")


def steps(text, kind=ir.Step):
    return found(read_text(PARAMETERS + text).flow, kind)


def found(flow, kind):
    return [step for step, _ in ir.walk(flow) if isinstance(step, kind)]


def scripts(text):
    return [step.items[0].shown for step in steps(text, ir.Shell)]


@pytest.fixture
def read_files(make_project):
    def read_them(files, entry="Jenkinsfile", libraries=()):
        project = make_project(files)
        project.config = Config(libraries={name: project.root / name for name in libraries})
        return read(project.find(entry), project)

    return read_them


def test_each_piece_of_a_script_knows_where_it_was_written():
    [shell] = steps('def run(what) { sh "$what | tee\\tlog" }\nrun("make " + "check")', ir.Shell)
    assert [(piece.span.text, piece.via) for piece in shell.items[0].pieces] == [
        ("make ", "what"),
        ("check", "what"),
        (" | tee", ""),
        ("\\t", ""),
        ("log", ""),
    ]


def test_a_label_that_depends_on_a_parameter_gives_a_placement_for_each_case():
    [machine] = steps(
        "def gpus() { if (params.A) return '8gpu'; '1gpu' }\nnode(\"rocm && ${gpus()}\") {}", ir.OnMachine
    )
    assert [(show_label(each.label), each.when) for each in machine.placements] == [
        ("rocm && 8gpu", A),
        ("rocm && 1gpu", negate(A)),
    ]


def test_an_unknown_label_is_not_any_machine():
    [machine] = steps("node(pickLabel()) {}", ir.OnMachine)
    assert isinstance(machine.placements[0].label, Opaque)


def test_what_follows_an_early_return_is_the_other_arm():
    [branch] = steps("if (params.A) { sh 'a'; return }\nsh 'b'", ir.Branch)
    assert (branch.condition, len(branch.body), len(branch.otherwise)) == (A, 1, 1)


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("'make'", (ir.Dialect.SH, True, False)),
        ("'#!/bin/bash\\nmake'", (ir.Dialect.BASH, False, False)),
        ("'\\n#!/bin/bash\\nmake'", (ir.Dialect.SH, True, False)),
        ("'#!/usr/bin/env -S bash -eo pipefail\\n' + 'make'", (ir.Dialect.BASH, True, True)),
    ],
)
def test_shell_options(script, options):
    [shell] = steps(f"sh {script}", ir.Shell)
    assert (shell.dialect, shell.errexit, shell.pipefail) == options


def test_a_shebang_that_depends_on_a_parameter_gives_two_steps():
    shells = steps("sh((params.A ? '#!/bin/bash\\n' : '') + 'make')", ir.Shell)
    assert [shell.errexit for shell in shells] == [False, True]


@pytest.mark.parametrize(
    ("use", "is_read"),
    [("run()", False), ("def rc = run()", False), ("if (run()) echo 'x'", True), ("elsewhere([run()])", True)],
)
def test_whether_a_status_is_read_is_followed_through_returns(use, is_read):
    [shell] = steps("def run() { def rc = sh(script: 'make', returnStatus: true); return rc }\n" + use, ir.Shell)
    assert (shell.capture.name, shell.capture.read) == ("rc", is_read)


def test_a_variable_called_result_is_not_the_result_of_the_run():
    [shell] = steps("def result = sh(script: 'a', returnStdout: true)", ir.Shell)
    assert Reference(Kind.RUNTIME, shell.capture.name) != RESULT


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('env.X = false\nsh "$X ${env.x}"', "false false"),
        ("withEnv(['X=outer']) { env.X = 'lost'; sh env.X }", "outer"),
        ("withEnv(['X=']) { sh \"${env.X}\" }", "null"),
        ("withEnv(['PATH+TOOL=/opt']) { sh env.PATH }", "${PATH}"),
        ("env.X = 'a'\nwithEnv(computed()) { sh env.X }", "${_unknown_}"),
        ("def old = env.X\nenv.X = 'new'\nsh old", "${old}"),
        ("if (env.X) env.X = 'b' else env.X = 'a'\nsh env.X", "${X}"),
        ('env.PATH = "/opt:${env.PATH}"\nsh env.PATH', "${PATH}"),
        ("def all = []\ndef text = \"$all\"\nall << 'a'\nsh text", "${_unknown_}"),
        ("def first\nnode { first = env.NODE_NAME }\nnode { sh first }", "${first}"),
        ("stage('Tune') { sh STAGE_NAME }", "Tune"),
        ("def m = [a: 'x']\nelsewhere(m)\nsh m.a", "${_unknown_}"),
        ("def n = 'a'\nfor (x in things()) { n = n.reverse() }\nsh n", "${_unknown_}"),
        ('def n = 0\nretry(3) { sh "try ${++n}" }', "try ${_unknown_}"),
        ("def tag\nretry(3) { tag = 'v'; echo 'x' }\nsh tag", "v"),
        ("def at = 'a'\ncatchError { echo 'x'; junit 'x'; at = 'b' }\nsh at", "${at}"),
        ("def m = [a: 'x', b: 1]\nfor (x in things()) { m.b = x }\nsh m.a", "x"),
        ("def getDocker(x) { docker.image(x) }\nsh getDocker('a').id", "a"),
    ],
)
def test_the_last_script(text, expected):
    assert scripts(text)[-1] == expected


def test_an_item_of_with_env_may_depend_on_a_condition():
    [scope] = steps("def all = ['X=1']\nif (params.A) all << 'X=2'\nwithEnv(all) {}", ir.WithEnvironment)
    assert [(when, text.shown) for when, text in scope.variables["X"].alternatives()] == [(A, "2"), (negate(A), "1")]


def test_credentials_are_secret_holes():
    text = "withCredentials([usernamePassword(credentialsId: 'hub', passwordVariable: 'P')]) { sh \"login $P\" }"
    scope, shell = steps(text)
    assert (scope.credentials[0].kind, scope.credentials[0].identifier.literal) == ("usernamePassword", "hub")
    assert [hole.reference for hole in shell.items[0].holes()] == [Reference(Kind.SECRET, "P")]


@pytest.mark.parametrize(
    ("test", "condition"),
    [
        ("env.BRANCH_NAME == 'main'", Equals(BRANCH, "main")),
        ("env.BRANCH_NAME.startsWith('release/')", Matches(BRANCH, "^release/")),
        ("env.BRANCH_NAME.startsWith('PR-')", negate(Equals(REQUEST, None))),
        ("env.CHANGE_ID", negate(Equals(REQUEST, None))),
        ("env.TAG_NAME ==~ /v.*/", Matches(TAG, "^v.*$")),
        ("env.A.toBoolean()", A),
        ("currentBuild.getBuildCauses('hudson.triggers.TimerTrigger$TimerTriggerCause')", Equals(EVENT, "schedule")),
        ("currentBuild.result == null || currentBuild.result == 'SUCCESS'", Equals(RESULT, "SUCCESS")),
        ("fileExists('out/log')", Exists("out/log", in_workspace=True)),
    ],
)
def test_conditions(test, condition):
    [branch] = steps(f"if ({test}) sh 'a'", ir.Branch)
    assert branch.condition == condition


def test_a_test_of_the_workspace_is_answered_where_it_was_asked():
    kept, _, branch, _ = steps("def had = fileExists('a')\nsh 'rm a'\nif (had) sh 'b'")
    assert branch.condition == Equals(Reference(Kind.RUNTIME, kept.name), "true")


def test_two_calls_of_unknown_code_may_answer_differently():
    first, second = steps("if (ready()) sh 'a'\nif (ready()) sh 'b'", ir.Branch)
    assert set(atoms(first.condition)).isdisjoint(atoms(second.condition))


def test_a_parameter_is_typed_before_it_is_declared():
    pipeline = read_text("if (params.F == 'true') sh 'a'\nproperties([parameters([booleanParam(name: 'F')])])")
    [comparison] = pipeline.observations.comparisons
    assert (comparison.left.type, comparison.right.literal, comparison.outcome) == ("boolean", "true", FALSE)


def test_properties():
    pipeline = read_text("properties([disableConcurrentBuilds(), pipelineTriggers([cron('@daily')]), more()])")
    assert [setting.name for setting in pipeline.settings] == ["disableConcurrentBuilds", "cron", "more"]
    assert pipeline.settings[1].value["spec"].literal == "@daily"
    assert not read_text(PARAMETERS + "properties(config.all)").parameters_known


def test_parallel_branches_keep_their_conditions():
    text = (
        "def all = [failFast: true]\n['a', 'b'].each { n -> if (n == 'a' || params.A) all[n] = { sh n } }\nparallel all"
    )
    [parallel] = steps(text, ir.Parallel)
    assert parallel.fail_fast
    assert [(each.name.shown, [guard.condition for guard in each.guards]) for each in parallel.branches] == [
        ("a", []),
        ("b", [A]),
    ]


def test_branches_built_in_an_unknown_loop_are_checked_and_marked():
    text = "def all = [:]\nfor (n in env.X.split(',')) { all[n] = { sh 'make' } }\nparallel all"
    assert scripts(text) == ["make"]
    assert steps(text, ir.Unknown)


def test_a_loop_over_words():
    [loop] = steps("sh(script: 'ls', returnStdout: true).split().each { file -> sh \"cat $file\" }", ir.Loop)
    assert (loop.variable, loop.items.shown, loop.body[0].items[0].shown) == ("file", "${output}", "cat ${file}")


def test_a_stage_without_a_block_lasts_until_the_next():
    stages = steps("node { stage 'A'; sh 'a'; sh 'b'; stage 'B'; sh 'c' }", ir.Stage)
    assert [len(stage.body) for stage in stages] == [2, 1]


def test_docker():
    text = "docker.build('tuner', '--pull -f ci/Dockerfile --build-arg A=\"b c\" src').inside('--gpus all') { sh 'a' }"
    build, inside, _ = steps(text)
    recipe = build.dockerfile
    assert (recipe.file.shown, recipe.context.shown) == ("ci/Dockerfile", "src")
    assert recipe.arguments.shown == '--pull --build-arg A="b c"'
    assert (inside.container.image.shown, inside.container.arguments.shown) == ("tuner", "--gpus all")


def test_a_pod_is_the_placement_of_its_node():
    text = "podTemplate(containers: [containerTemplate(name: 'cuda', image: 'cuda:12')]) { node(POD_LABEL) {} }"
    [placement] = steps(text, ir.OnMachine)[0].placements
    assert (placement.label, placement.pod.containers[0].image.shown) == (TRUE, "cuda:12")


def test_steps_with_a_model():
    stash, archive, report, timeout, tolerate, result, downstream = steps(
        """stash name: 's', includes: 'a/**, b'
        step([$class: 'ArtifactArchiver', artifacts: '*.log', allowEmptyArchive: true])
        junit 'out/*.xml'
        timeout(time: 2, unit: 'HOURS') { catchError(buildResult: null, stageResult: 'FAILURE') {} }
        currentBuild.result = 'UNSTABLE'
        build job: 'next', propagate: false, parameters: [booleanParam(name: 'GO', value: true)]"""
    )
    assert [path.shown for path in stash.paths] == ["a/**", "b"]
    assert (archive.may_be_empty, report.sets_result, timeout.seconds) == (True, True, 7200)
    assert (tolerate.run_result, tolerate.stage_result, result.result) == ("SUCCESS", "FAILURE", "UNSTABLE")
    assert (downstream.parameters["GO"].shown, downstream.capture.read) == ("true", False)


@pytest.mark.parametrize(
    "text",
    [
        "deploy()",
        "tools.run('a')",
        "new File('a').delete()",
        "'ls'.execute()",
        "Jenkins.instance.restart()",
        "sh(config.step)",
    ],
)
def test_code_that_may_do_anything_stays_visible(text):
    assert steps(text, ir.Unknown) or scripts(text) == ["${_unknown_}"]


def test_a_block_of_unknown_code_is_still_read():
    wrapper, shell = steps("onGpu(count: 2) { sh 'make' }")
    assert (wrapper.known, wrapper.arguments, shell.items[0].literal) == (False, {"count": 2}, "make")


@pytest.mark.parametrize(("after", "leaves_trace"), [("", False), ("if (!ok) error 'x'", True)])
def test_a_handler_leaves_a_trace_only_if_it_is_read(after, leaves_trace):
    [attempt] = steps("def ok = true\ntry { sh 'a' } catch (e) { ok = false }\n" + after, ir.Try)
    assert attempt.handlers[0].leaves_trace is leaves_trace


def test_post_sees_a_variable_as_any_failure_left_it():
    text = """at = 'start'
    pipeline { agent any
      stages { stage('A') { steps { sh 'a'; script { at = 'end' } } } }
      post { failure { sh at }; success { sh at } } }"""
    assert sorted(scripts(text)) == ["${at}", "a", "end"]


def test_a_helper_that_nothing_calls_is_read_with_unknown_arguments():
    pipeline = read_text("def spare(target) { sh \"make $target | tee log\" }\nsh 'a'")
    assert [shell.items[0].shown for shell in found(pipeline.unreached, ir.Shell)] == ["make ${_unknown_} | tee log"]


def test_load_shares_variables(read_files):
    files = {
        "Jenkinsfile": "node { dir('ci') { tools = load 'tools.groovy' }; tools.build(GPU) }",
        "ci/tools.groovy": "GPU = 'gfx942'\ndef build(arch) { sh \"make $arch\" }\nreturn this",
    }
    pipeline = read_files(files)
    assert [shell.items[0].literal for shell in found(pipeline.flow, ir.Shell)] == ["make gfx942"]
    assert ([source.path.name for source in pipeline.sources], pipeline.unread) == (["Jenkinsfile", "tools.groovy"], [])


def test_load_does_not_leave_the_project(read_files, tmp_path):
    (tmp_path.parent / "outside.groovy").write_text("sh 'outside'")
    pipeline = read_files({"Jenkinsfile": "load '../outside.groovy'"})
    assert ([type(step) for step in pipeline.flow], pipeline.unread[0].kind) == ([ir.Unknown], "include")


def test_a_library_on_disk(read_files):
    files = {
        "Jenkinsfile": "@Library('hpc@v2') _\nonGpu { arch = 'sm_90' }",
        "hpc/vars/onGpu.groovy": """import org.site.Builder
            def call(body) {
              def config = [:]; body.delegate = config; body.resolveStrategy = Closure.DELEGATE_FIRST; body()
              node(config.arch) { new Builder(this).run(libraryResource('make.sh')) }
            }""",
        "hpc/src/org/site/Builder.groovy": "class Builder { def s; Builder(s) { this.s = s }; def run(x) { s.sh x } }",
        "hpc/resources/make.sh": "make all",
    }
    pipeline = read_files(files, libraries=["hpc"])
    [job] = pipeline.jobs
    assert show_label(job.placements[0].label) == "sm_90"
    assert ([shell.items[0].literal for shell in found(job.steps, ir.Shell)], pipeline.unread) == (["make all"], [])


def test_a_library_that_is_not_on_disk_is_named():
    [unread] = read_text("@Library('hpc@v2') _\nbuildAll()").unread
    assert (unread.kind, unread.name) == ("library", "hpc")


def test_a_syntax_error_is_reported_and_the_rest_is_read():
    pipeline = read_text("sh 'a'\ndef = = 1\nsh 'b'")
    assert [problem.rule for problem in pipeline.problems] == ["syntax-error"]
    assert (len(found(pipeline.flow, ir.Shell)), len(found(pipeline.flow, ir.Unknown))) == (2, 1)


def test_comments_are_carried():
    pipeline = read_text("#!groovy\n// Weekly tuning.\n\n// Slow.\n/* Needs 8 GPUs. */\nstage('A') { sh 'a' }")
    assert (pipeline.comment, pipeline.flow[0].comment) == ("Weekly tuning.", "Slow.\nNeeds 8 GPUs.")


def test_a_schedule_keeps_its_condition():
    pipeline = read_text(PARAMETERS + "if (params.A) properties([pipelineTriggers([cron('@daily')])])")
    spec = pipeline.settings[0].value["spec"]
    assert [(when, text.shown) for when, text in spec.alternatives()] == [(A, "@daily"), (negate(A), "")]


def test_a_closure_that_nothing_runs_is_checked():
    assert len(found(read_text("def spare = { sh 'make' }").unreached, ir.Shell)) == 1


def test_a_name_that_is_computed_may_be_empty():
    assert scripts("sh \"${this['']}\"") == ["${}"]


def test_an_exception_that_is_kept_for_finally():
    text = "def kept\ntry { sh 'a' } catch (e) { kept = e; sh 'b' } finally { if (kept) throw kept }"
    [branch] = steps(text, ir.Branch)
    assert (branch.condition, branch.body[0].message) == (Equals(Reference(Kind.RUNTIME, "caught"), "true"), None)
