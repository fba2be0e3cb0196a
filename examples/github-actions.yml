# Replays a run's checks on every change, in four shards, with no model and no key.
# Save it as .github/workflows/checks.yml in the run's repository, and set the variable HARNESS_GIT_URL.
name: checks
on: [push, pull_request]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/harness
          key: harness-0.1.0
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$SOURCE" harness
        env:
          SOURCE: ${{ vars.HARNESS_GIT_URL }}
      - name: Set up the sandbox
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: harness check . --shard "${{ matrix.shard }}/4" --junit "$RUNNER_TEMP/checks.xml"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: checks-${{ matrix.shard }}
          path: ${{ runner.temp }}/checks.xml
