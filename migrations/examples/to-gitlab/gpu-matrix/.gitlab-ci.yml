# Builds once, then tests on each kind of card.

# A Jenkinsfile does not say all that starts it. This is what was assumed.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: never
    - when: always

stages:
  - Build
  - Test
  - Benchmark

variables:
  LONG:
    description: Also run the benchmarks
    value: "false"
    options: ["true", "false"]
  GIT_DEPTH: "0" # all the history, as Jenkins fetches it

Build:
  stage: Build
  tags:
    - linux
    - not-arm # Jenkins label: !arm
  script:
    - cmake -S . -B build
    - cmake --build build
    - ls -d build/bin/*
  artifacts:
    paths:
      - build/bin/*

Run:
  stage: Test
  dependencies: [Build]
  parallel:
    matrix:
      - CARD: gfx90a
        SUITE: unit
      - CARD: gfx942
        SUITE: [unit, kernels]
  tags: [rocm, $CARD]
  image: rocm/dev-ubuntu-24.04:6.4 # Jenkins docker arguments: --device=/dev/kfd --device=/dev/dri --group-add video
  script:
    - build/bin/test-$SUITE --arch $CARD

# Takes a whole machine.
Benchmark:
  stage: Benchmark
  dependencies: [Build]
  rules:
    - if: $LONG == "true"
  tags: [rocm, gpu-8x]
  timeout: 6h
  script:
    - build/bin/bench > results.csv
    - ls -d results.csv
  artifacts:
    paths:
      - results.csv
