stages:
  - Test
  - Release
  - Start publish-wheels

variables:
  GIT_DEPTH: "0" # all the history, as Jenkins fetches it

default:
  before_script:
    # retry N COMMAND...: runs the command until it passes, N times at most.
    - |
      retry() (
        left=$1; shift
        until "$@"; do status=$?; left=$((left - 1)); [ "$left" -gt 0 ] || exit "$status"; done
      )

.test-with:
  stage: Test
  tags:
    - cuda
    - a100-or-h100 # Jenkins label: a100 || h100
  script:
    - retry 3 tools/fetch-data
    - cmake -S . -B build -DCMAKE_CXX_COMPILER=$JOB_COMPILER $JOB_FLAGS
    - |
      status_2=0
      ctest --test-dir build || status_2=$?
    - if [ "$status_2" != 0 ]; then nvidia-smi -q; echo "ctest ended with $status_2" >&2; exit 1; fi

gcc:
  extends: .test-with
  variables:
    JOB_COMPILER: g++
    JOB_FLAGS: -DSANITIZE=OFF

clang:
  extends: .test-with
  variables:
    JOB_COMPILER: clang++
    JOB_FLAGS: -DSANITIZE=ON

Approve Release:
  stage: Release
  when: manual
  allow_failure: false
  variables:
    GIT_STRATEGY: none
  script:
    - |
      echo 'Approved: Publish the wheels?'

Start publish-wheels:
  stage: Start publish-wheels
  inherit:
    variables: false
  variables:
    CHANNEL: stable
  trigger:
    project: $CI_PROJECT_NAMESPACE/publish-wheels
    strategy: depend
