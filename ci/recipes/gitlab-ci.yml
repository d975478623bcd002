# Gates each change against the last results that passed on the default branch.
# Include it in .gitlab-ci.yml. It expects collcheck's source in third_party/collcheck, as a submodule or a copy.
# To accept a change as the new baseline, run a pipeline on the default branch with ACCEPT=1.
collcheck:
  image: debian:12
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    GATE_MODE: tolerance # or bitwise, on runners that are all alike
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - apt-get update -qq && apt-get install -y -qq curl
    - third_party/collcheck/ci/packages build
    - cmake -S third_party/collcheck -B /tmp/build && cmake --build /tmp/build --parallel "$(nproc)"
    - cmake --install /tmp/build
    # Build the library, plugin or schedule under test here.
  script:
    - |
      if [ -z "${ACCEPT:-}" ]; then
        mkdir -p baseline
        code=$(curl -sSL -o baseline/results.jsonl -w '%{http_code}' -H "JOB-TOKEN: $CI_JOB_TOKEN" \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$CI_DEFAULT_BRANCH/raw/results/results.jsonl?job=$CI_JOB_NAME")
        case $code in
          200) ;;
          404) rm baseline/results.jsonl ;;
          *) echo "Cannot fetch the baseline: HTTP $code" && exit 3 ;;
        esac
      fi
    # Name your suite in place of the last word, or add options such as --mpi PREFIX.
    - /usr/local/share/collcheck/recipes/gate baseline results gate
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/junit.xml
