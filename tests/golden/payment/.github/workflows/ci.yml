name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      # Set this repository variable to the git URL or wheel that you install twfgen from.
      TWFGEN_SOURCE: ${{ vars.TWFGEN_SOURCE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lint test
      - name: Check that the project matches its design
        if: env.TWFGEN_SOURCE != ''
        run: |
          pip install "$TWFGEN_SOURCE"
          make check
