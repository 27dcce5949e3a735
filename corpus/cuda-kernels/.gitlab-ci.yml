# Builds the kernels once for each architecture, then tests and times them on real cards.
include:
  - local: ci/templates.yml

stages: [lint, build, test, benchmark]

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  BUILD_TYPE:
    value: Release
    options: [Release, Debug]
    description: How to compile the kernels

format:
  stage: lint
  image: python:3.12
  tags: [cpu]
  script:
    - pip install clang-format
    - clang-format --dry-run --Werror src/*.cu

build:
  extends: .cuda
  stage: build
  tags: [cpu]
  parallel:
    matrix:
      - ARCH: ["80", "90"]
  script:
    - cmake -S . -B build-$ARCH -DCMAKE_CUDA_ARCHITECTURES=$ARCH -DCMAKE_BUILD_TYPE=$BUILD_TYPE
    - cmake --build build-$ARCH | tee build.log
  artifacts:
    paths: [build-$ARCH/]

test a100:
  extends: .gpu-test
  tags: [cuda, a100]
  variables:
    ARCH: "80"

test h100:
  extends: .gpu-test
  tags: [cuda, h100]
  variables:
    ARCH: "90"
    CUDA_VISIBLE_DEVICES: 0,1

sanitizer:
  extends: .cuda
  stage: test
  tags: [cuda, a100]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - scripts/sanitize.sh build-80

# test v100:
#   extends: .gpu-test
#   tags: [cuda, v100]
#   variables:
#     ARCH: "70"

benchmark:
  extends: .cuda
  stage: benchmark
  tags: [cuda, h100]
  resource_group: h100-quiet
  needs: [build, sanitizer]
  script:
    - build-90/bench --json timings.json
  artifacts:
    paths: [timings.json]
