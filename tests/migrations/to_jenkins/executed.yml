# Pipelines that run on both platforms, one a document. The comment at the top of each is its name, and then any
# arguments of the scenarios that it runs under besides a plain push.
--- # stages
a: {stage: build, tags: [cpu], script: [make a]}
b: {stage: build, tags: [cpu, arm], script: [make b]}
c: {stage: test, tags: [gpu], script: [ctest]}
--- # one shell
job:
  before_script: [mkdir sub, cd sub, export WHO=me, "greet() { notify $WHO; }"]
  script: [greet, module load rocm, make | cat]
--- # lists and negation
job:
  script: [make a && make b, "! probe; true", make c && make d]
--- # status after each item
job:
  variables: {FF_ENABLE_BASH_EXIT_CODE_CHECK: "true"}
  script: [make a, set +e, make b, set -e; make c]
--- # status between items
job:
  script: [set +e, make a, notify $?]
--- # quoting
job:
  script:
    - find . -maxdepth 0 -exec make {} \;
    - make 'a\b' "c\"d" \$e '''f''' \\u0041 "${UNSET:-g}" $(echo h) `echo i`
    - |
      make "two
        lines" "$(cat <<END
      	tab
      END
      )"
--- # after script
job:
  script: [mkdir sub, cd sub, export A=1, make]
  after_script: [notify $CI_JOB_STATUS $A, notify again]
--- # after script that counts
job: {variables: {AFTER_SCRIPT_IGNORE_ERRORS: "false"}, script: [make], after_script: [notify]}
--- # defaults and templates
default: {tags: [cpu], before_script: [module load gcc]}
.test: {script: [ctest $SUITE], variables: {SUITE: all}}
unit: {extends: .test, variables: {SUITE: unit}}
gpu: {extends: .test, tags: [gpu]}
bare: {inherit: {default: false}, script: [lint]}
--- # expansion
variables: {A: x, B: "${A}y", C: "$B-$$", D: {value: $A, expand: false}, E: ""}
one: {script: [make $B $C $D]}
two: {variables: {A: z, E: $NOWHERE}, script: [make $B $C $D]}
three: {inherit: {variables: [A]}, script: [make $A $B]}
--- # awkward variables
variables: {http_proxy: a, HTTP_PROXY: b, EMPTY: "", ODD: "it's \"$$x\" \\ `a`\nb", BRANCH_NAME: mine, in: side}
job:
  script: [set -u, 'make $http_proxy $HTTP_PROXY "$EMPTY" "$ODD" $BRANCH_NAME $in']
--- # parameters | parameters={"SIZE": "large", "TARGET": "mine"}
variables:
  SIZE: {value: small, options: [large, small], description: How big}
  TARGET: {value: all, description: What to make}
  PAIR: $SIZE-$TARGET
one: {tags: [$SIZE], script: [make $PAIR]}
two: {variables: {TARGET: docs}, script: [make $TARGET $PAIR]}
--- # predefined variables | tag="v1.0" | event="merge_request_event", branch="Topic/A"
variables: {OUT: $CI_PROJECT_DIR/out, ID: $CI_JOB_NAME-$CI_JOB_STAGE}
workflow: {rules: [when: always]}
job:
  script: [make $OUT $ID $CI_COMMIT_REF_NAME $CI_COMMIT_SHA "$CI_COMMIT_TAG" "$CI_COMMIT_BRANCH" $CI_PIPELINE_SOURCE]
--- # secrets | event="web", secrets={"API_TOKEN": "s3'c&et"}
variables: {ADDRESS: "https://ci:$API_TOKEN@host"}
job:
  rules: [if: $CI_PIPELINE_SOURCE == "web"]
  script: [curl $ADDRESS $API_TOKEN]
other: {variables: {ADDRESS: none}, script: [make]}
--- # site variables | site={"SCRATCH": "/fast", "NIGHTLY": "1"}
variables: {WORK: $SCRATCH/ci}
job: {script: [make $WORK]}
nightly: {rules: [if: $NIGHTLY], script: [ctest]}
--- # first rule wins | branch="dev" | tag="v2" | event="schedule" | event="merge_request_event", branch="dev"
job:
  rules:
    - {if: $CI_PIPELINE_SOURCE == "schedule", when: never}
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_TAG =~ /^v\d+$/
    - if: $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == "main"
  script: [make]
plain: {script: [lint]}
--- # a tag is no branch | tag="main" | branch="MAIN"
job: {rules: [if: $CI_COMMIT_BRANCH == "main"], script: [deploy]}
--- # only and except | tag="v1" | branch="rel-1" | event="schedule" | event="merge_request_event"
a: {only: [tags, /^rel-/], script: [make a]}
b: {except: [schedules], script: [make b]}
c: {only: [merge_requests], script: [make c]}
--- # workflow | branch="wip" | event="merge_request_event" | event="web"
workflow:
  rules:
    - {if: $CI_COMMIT_BRANCH == "wip", when: never}
    - {if: $CI_PIPELINE_SOURCE == "web", variables: {LEVEL: high}}
    - when: always
variables: {LEVEL: low}
job: {script: [make $LEVEL]}
--- # needs that rules leave out | branch="dev"
a: {stage: build, rules: [if: $CI_COMMIT_BRANCH == "main"], script: [make a]}
b: {needs: [a], script: [make b]}
c: {script: [make c]}
--- # changes | changed=("docs/a/b.md",) | changed=("src/x.cu", "README") | changed=("src/deep/x.cu", "docsy/a") | event="merge_request_event", changed=("src/x.h",)
docs: {rules: [changes: [docs/**/*]], script: [make docs]}
code: {rules: [changes: ["src/*.{cu,h}"]], script: [make code]}
rest: {rules: [{changes: [README], when: never}, when: on_success], script: [make rest]}
--- # exists and the commit message | message="Tidy [skip tests]"
a: {rules: [exists: ["*.yml"]], script: [make a]}
b: {rules: [exists: [Dockerfile]], script: [make b]}
c: {rules: ['if': '$CI_COMMIT_MESSAGE !~ /\[skip tests\]/'], script: [ctest]}
--- # variables from rules | event="schedule"
job:
  variables: {GPUS: "1", FLAGS: "-n $GPUS"}
  tags: [gpu-$GPUS]
  rules: [{if: $CI_PIPELINE_SOURCE == "schedule", variables: {GPUS: "8"}, allow_failure: true}, when: on_success]
  script: [make $FLAGS]
--- # optional manual job | approve=True
clean: {stage: .pre, when: manual, script: [make clean]}
build: {script: [make]}
after: {stage: deploy, needs: [clean], script: [notify]}
--- # blocking manual job | approve=True
build: {stage: build, script: [make]}
gate: {rules: [when: manual], script: [ctest]}
ship: {stage: deploy, script: [deploy]}
--- # manual on some branches | branch="dev" | branch="dev", approve=True
job:
  rules: [if: $CI_COMMIT_BRANCH == "main", {when: manual, allow_failure: true}]
  script: [deploy]
--- # always and on failure
build: {stage: build, script: [make]}
test: {script: [ctest]}
report: {stage: deploy, when: on_failure, script: [notify red]}
tidy: {stage: .post, when: always, script: [make clean]}
--- # allowed failures
flaky: {stage: build, allow_failure: true, script: [make flaky, echo a >a], artifacts: {paths: [a]}}
coded: {stage: build, allow_failure: {exit_codes: [3]}, script: [make coded]}
next: {script: [ctest $(cat a)]}
--- # retries | flaky=True, fail={"make a": 1}
a: {retry: 2, script: [test ! -e left, touch left, make a], after_script: [notify]}
b: {retry: {max: 1, when: runner_system_failure}, script: [make b]}
c: {retry: {max: 1, exit_codes: 3}, script: [make c]}
--- # timeout and lock
slow: {stage: build, timeout: 1h 30m, resource_group: board, script: [make]}
next: {script: [ctest]}
--- # chains
a1: {stage: build, script: [make a1]}
b1: {stage: build, script: [make b1]}
a2: {needs: [a1], variables: {KIND: a}, script: [make a2]}
b2: {needs: [b1], script: [make b2]}
a3: {needs: [a2], variables: {KIND: a}, script: [make a3]}
end: {stage: deploy, script: [deploy]}
--- # a graph that does not nest
a: {stage: build, script: [make a]}
b: {stage: build, script: [make b]}
c: {needs: [a], script: [make c]}
d: {needs: [a, b], script: [make d]}
e: {needs: [c], script: [make e]}
f: {needs: [], script: [make f]}
--- # optional needs | branch="dev"
a: {stage: build, script: [make a]}
b: {needs: [a], rules: [if: $CI_COMMIT_BRANCH == "main"], script: [make b]}
c: {needs: [{job: b, optional: true}], script: [make c]}
--- # artifacts
build:
  stage: build
  script: [make, mkdir -p out/bin, echo 1 >out/bin/app, chmod +x out/bin/app, echo 2 >note, echo 3 >out/x.o]
  artifacts: {paths: [out, note], exclude: ["out/*.o"]}
all: {script: [test -x out/bin/app, ctest $(cat note) $(ls out)]}
none: {dependencies: [], script: [lint $(ls note out)]}
--- # artifacts by outcome
a: {script: [echo 1 >a.log, make a], artifacts: {when: on_failure, paths: [a.log]}}
b: {script: [make b], after_script: [echo 2 >b.log], artifacts: {when: always, paths: ["*.log"]}}
c: {stage: deploy, when: always, script: [notify $(cat *.log)]}
--- # artifacts are not passed on again
a: {stage: build, script: [make a, echo 1 >a], artifacts: {paths: [a]}}
b: {needs: [a], script: [make b $(cat a), echo 2 >b], artifacts: {paths: [b]}}
c: {needs: [b], script: [make c $(cat a b)]}
d: {needs: [{job: a, artifacts: false}], script: [make d $(cat a)]}
--- # clean workspaces
a: {stage: build, tags: [box], script: [touch left, make a]}
b: {tags: [box], script: [make b $(ls left)]}
c: {tags: [box], variables: {GIT_STRATEGY: none}, script: [make c $(ls -A)]}
--- # dotenv
version: {stage: build, script: [make, echo RELEASE=1.2 >v.env], artifacts: {reports: {dotenv: v.env}}}
ship: {variables: {RELEASE: none}, script: [deploy $RELEASE]}
apart: {needs: [], script: [lint $RELEASE]}
--- # matrix
build: {stage: build, script: [make]}
test:
  tags: [rocm, $GPU]
  image: rocm/dev:$ROCM
  variables: {TITLE: $GPU-$ROCM}
  parallel: {matrix: [{GPU: [gfx90a, gfx942], ROCM: ["6.3"]}, {GPU: [gfx942], ROCM: ["6.4"]}]}
  script: [ctest $TITLE]
--- # matrix beside other jobs
build:
  stage: build
  parallel: {matrix: [{CC: [gcc, clang]}]}
  script: [make $CC, echo $CC >$CC.txt]
  artifacts: {paths: [$CC.txt]}
lint: {stage: build, script: [lint]}
test: {script: [ctest $(cat *.txt)]}
--- # matrix with rules on its values | event="schedule"
test:
  parallel: {matrix: [{GPU: [a100, h100, v100, k80]}]}
  tags: [$GPU]
  rules: [{if: $GPU == "k80", when: never}, if: $GPU != "h100" || $CI_PIPELINE_SOURCE == "schedule"]
  script: [ctest $GPU]
--- # shards
test: {parallel: 3, script: [ctest $CI_NODE_INDEX/$CI_NODE_TOTAL]}
--- # images and services
a: {image: {name: "alpine:3", entrypoint: [""]}, script: [make a]}
b: {image: "python:3", tags: [docker], services: [postgres:16, {name: redis, alias: cache}], script: [make b]}
--- # scheduler
variables: {SCHEDULER_PARAMETERS: -p gpu -N 1 -n 2}
build: {stage: build, tags: [batch], script: [module load cuda, make | cat, echo 1 >app], artifacts: {paths: [app]}}
test: {tags: [batch], script: [ctest $(cat app)], after_script: [notify]}
--- # other schedulers
lsf: {variables: {SCHEDULER_PARAMETERS: "-P csc -nnodes 1 -W 30"}, script: [cat, make lsf]}
pbs: {variables: {SCHEDULER_PARAMETERS: "-A csc -l select=1"}, script: [make pbs]}
--- # cache and reports
job:
  cache: {key: deps, paths: [.cache]}
  script: ["echo '<testsuite><testcase><failure/></testcase></testsuite>' >r.xml", ctest]
  artifacts: {reports: {junit: r.xml}}
--- # child pipeline
build: {stage: build, script: [make]}
child: {variables: {FROM: parent}, trigger: {include: [local: child.yml], strategy: depend}}
ship: {stage: deploy, script: [deploy]}
--- # detached child pipeline
child: {trigger: {include: [local: child.yml]}}
ship: {stage: deploy, script: [deploy]}
--- # called script
job: {script: [./build.sh]}
--- # one of several | branch="dev" | branch="other" | event="web", branch="other" | event="schedule"
a: {rules: [if: $CI_COMMIT_BRANCH == "main" || $CI_COMMIT_BRANCH == "dev"], script: [make a]}
b: {except: [web, schedules], script: [make b]}
