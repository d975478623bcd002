# Gates each change against the last results that passed on the default branch.
# Include it in .gitlab-ci.yml. It expects collcheck's source in third_party/collcheck, as a submodule or a copy.
# To make the first baseline, or to accept a change as the new one, run a pipeline
# on the default branch with ACCEPT=1.
collcheck:
  image: debian:13
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    GATE_MODE: tolerance # or bitwise, on runners that are all alike
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - apt-get update -qq && apt-get install -y -qq ca-certificates curl unzip
    - third_party/collcheck/ci/packages build
    - cmake -S third_party/collcheck -B /tmp/build && cmake --build /tmp/build --parallel "$(nproc)"
    - cmake --install /tmp/build
    # Build the library, plugin or schedule under test here.
  script:
    - |
      if [ "${ACCEPT:-}" = 1 ] && [ "${CI_COMMIT_BRANCH:-}" = "$CI_DEFAULT_BRANCH" ]; then
        export GATE_ACCEPT=1
      else
        /usr/local/share/collcheck/recipes/gitlab-baseline baseline
      fi
    # Name your suite in place of the last word, or add options such as --mpi PREFIX.
    - /usr/local/share/collcheck/recipes/gate baseline results gate
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/junit.xml
