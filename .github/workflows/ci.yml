name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      # The tests of node:sqlite need 22.16 or newer.
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      # For MongoDB, which Ubuntu lacks.
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu 24.04 gives a user namespace no privileges, and the app's sandbox and bubblewrap need them.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
