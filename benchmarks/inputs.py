"""Generated projects of any size, as {name: text}. Every job has its own script, so caches do not flatter them."""

from pathlib import Path

Project = dict[str, str]
FLAGS = 40


def write(project: Project, folder: Path) -> Path:
    for name, text in ({"cilint.toml": ""} | project).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def _stage(number: int) -> str:
    log = " | tee test.log" if number % 10 == 0 else ""
    return f"""\
        stage('Suite {number}') {{
            when {{
                beforeAgent true
                expression {{ params.FLAG_{number % FLAGS} && !params.FLAG_{(number * 7 + 1) % FLAGS} }}
            }}
            agent {{ label gpuLabel('gfx{900 + number % 5}') }}
            environment {{
                SUITE = 'suite-{number}'
            }}
            steps {{
                compile('target-{number}')
                sh 'ctest --test-dir build -R suite{number} --output-junit ../tests.xml{log}'
            }}
            post {{
                always {{
                    junit 'tests.xml'
                }}
            }}
        }}

"""


def jenkins(stages: int) -> Project:
    """Twenty lines a stage."""
    flags = "".join(f"        booleanParam(name: 'FLAG_{number}', defaultValue: true)\n" for number in range(FLAGS))
    text = f"""\
def gpuLabel(String chip) {{
    return "rocm && ${{chip}}"
}}

def compile(String target) {{
    sh \"\"\"
        cmake -S . -B build -G Ninja
        cmake --build build --target ${{target}}
    \"\"\"
}}

pipeline {{
    agent none
    parameters {{
{flags}    }}
    stages {{
{"".join(map(_stage, range(stages)))}    }}
}}
"""
    return {"Jenkinsfile": text}


def _job(number: int) -> str:
    needs = f"  needs: [{{job: suite {number - 1}, optional: true}}]\n" if number % 3 else ""
    return f"""\
suite {number}:
  extends: .gpu
  tags: [rocm, gfx{900 + number % 5}]
{needs}\
  rules:
    - if: $FLAG_{number % FLAGS} == "true" && $FLAG_{(number * 7 + 1) % FLAGS} != "true"
  script:
    - cmake --build build --target target-{number}
    - ctest --test-dir build -R suite{number}{"" if number % 10 else " || true"}

"""


def gitlab(jobs: int, includes: int) -> Project:
    parts = {
        f"ci/part-{part}.yml": range(part * jobs // includes, (part + 1) * jobs // includes) for part in range(includes)
    }
    listed = "".join(f"  - local: {name}\n" for name in parts)
    flags = "".join(f'  FLAG_{number}: {{value: "true", options: ["true", "false"]}}\n' for number in range(FLAGS))
    root = f"""\
include:
{listed}
variables:
{flags}
.gpu:
  image: rocm/dev-ubuntu-24.04
  before_script:
    - cmake -S . -B build -G Ninja
  artifacts:
    when: always
    reports:
      junit: tests.xml
"""
    return {".gitlab-ci.yml": root} | {name: "".join(map(_job, numbers)) for name, numbers in parts.items()}


def script(lines: int) -> Project:
    body = "".join(f"make target-{number} && echo built {number}\n" for number in range(lines))
    return {"Jenkinsfile": f"node('gpu') {{\n    sh '''\n{body}'''\n}}\n"}


def files(count: int) -> Project:
    """Small pipelines in one tree, half on each platform."""
    project = {}
    for number in range(count // 2):
        project[f"j{number}/Jenkinsfile"] = f"node('gpu') {{\n    sh 'make test-{number} | tee log'\n}}\n"
        project[f"g{number}/.gitlab-ci.yml"] = f"test:\n  tags: [cuda]\n  script: make test-{number}\n"
    return project
