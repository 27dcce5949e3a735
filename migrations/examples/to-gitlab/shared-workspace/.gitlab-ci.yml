stages:
  - Synthesise, Simulate, Publish

variables:
  BOARD: u250
  GIT_DEPTH: "0" # all the history, as Jenkins fetches it

Synthesise, Simulate, Publish:
  stage: Synthesise, Simulate, Publish
  tags: [fpga-tools]
  script:
    # Runs last, however the commands below end.
    - |
      finish() {
        status=$?
        cd "$CI_PROJECT_DIR"
        tools/release-licence
        [ "$status" -eq 0 ] || exit "$status"
        # Jenkins carries on from such a result, but does not pass.
        [ -z "$BUILD_UNSTABLE" ] || exit 1
      }
    - trap finish EXIT
    # Stage: Synthesise
    - (mkdir -p build; cd build; make -f ../Makefile bitstream)
    # Stage: Simulate
    - (set +o pipefail; yes | tools/simulate --report reports/sim.xml)
    - ls -d reports/*.xml
    - if grep -qsE '<(failure|error)([ />]|$)' reports/*.xml; then BUILD_UNSTABLE=true; fi
    # Stage: Publish
    - if [ -n "$CI_COMMIT_TAG" ]; then (export TOKEN="${STORE_TOKEN:?}"; tools/upload build/top.bit); fi
  artifacts:
    when: always
    reports:
      junit: reports/*.xml
