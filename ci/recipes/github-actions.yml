# Gates each change against the last results that passed on main.
# Save as .github/workflows/collcheck.yml. It expects collcheck's source in third_party/collcheck, as a submodule
# or a copy. Put your own build step and suite where it says so.
# To make the first baseline, start it by hand on main with "accept".
name: collcheck
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1,4" # GitHub drops a cache that is unused for 7 days
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the baseline, whatever has changed since the last
        type: boolean
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      GATE_MODE: tolerance # or bitwise, on runners that are all alike
      GATE_ACCEPT: ${{ inputs.accept && github.ref == 'refs/heads/main' && '1' || '' }}
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - name: Install collcheck
        run: |
          third_party/collcheck/ci/packages build
          cmake -S third_party/collcheck -B "$RUNNER_TEMP/build"
          cmake --build "$RUNNER_TEMP/build" --parallel "$(nproc)"
          sudo cmake --install "$RUNNER_TEMP/build"
      # Build the library, plugin or schedule under test here.
      - name: Fetch the baseline
        if: env.GATE_ACCEPT == ''
        uses: actions/cache/restore@v5
        with:
          path: baseline
          key: collcheck-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: collcheck-
      - name: Gate
        # Name your suite in place of the last word, or add options such as --mpi PREFIX.
        run: /usr/local/share/collcheck/recipes/gate baseline results gate
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: collcheck-results
          overwrite: true # on a rerun
          path: results
      - name: Make it the baseline
        if: github.ref == 'refs/heads/main'
        run: mkdir -p baseline && cp results/results.jsonl baseline/
      - uses: actions/cache/save@v5
        if: github.ref == 'refs/heads/main'
        with:
          path: baseline
          key: collcheck-${{ github.run_id }}-${{ github.run_attempt }}
