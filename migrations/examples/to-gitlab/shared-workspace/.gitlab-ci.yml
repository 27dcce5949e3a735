stages:
  - Synthesise, Simulate, Publish

variables:
  BOARD: u250
  GIT_DEPTH: "0" # all the history, as Jenkins fetches it

default:
  before_script:
    # files PATTERNS [EXCLUDED]: lists the files that match comma-separated Ant patterns, and fails if none do.
    - |
      ant_regex() {
        printf '%s\n' "$1" | tr , '\n' | sed -E 's,^ *(\./)?| *$,,g; s,/$,/**,; s/[.+^$(){|[]/\\&/g; s/\?/[^\/]/g
          s#\*\*/#(.+/)?#g; s/\*\*/.{0,}/g; s#\*#[^/]*#g'
      }
      files() {
        find . -name .git -prune -o -name .stash -prune -o -name .archive -prune -o ! -type d -print | cut -c3- |
          grep -Exv -e "$(ant_regex "${2-}")" | grep -Ex -e "$(ant_regex "$1")"
      }
    # Whether a JUnit report records a failure. GitLab shows such reports, but they fail nothing.
    - |
      tests_failed() {
        [ -n "$(files "$1" | while IFS= read -r report; do grep -lE '<(failure|error)([ />]|$)' "./$report" || :; done)" ]
      }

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
    - if tests_failed 'reports/*.xml'; then BUILD_UNSTABLE=true; fi
    # Stage: Publish
    - if [ -n "$CI_COMMIT_TAG" ]; then (export TOKEN="${STORE_TOKEN:?}"; tools/upload build/top.bit); fi
  artifacts:
    when: always
    reports:
      junit: reports/*.xml
