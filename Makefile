PYTHON ?= python3
VENV ?= .venv
# Extra arguments for pytest, such as TESTS="tests/project/test_merge.py -x".
TESTS ?=

READY := $(VENV)/.ready
export PATH := $(abspath $(VENV))/bin:$(CURDIR)/.tools/temporal/bin:$(PATH)
RUN := $(VENV)/bin/python -m

.PHONY: test demo setup lint format golden server test-install test-oldest test-newest
.PHONY: bench load mutation clean

# Tests that need a real server are skipped, unless `make server` has installed one.
test: $(READY)
	$(RUN) pytest -n auto $(TESTS)

demo: $(READY)
	$(RUN) twfgen scaffold samples/greeting/greeting.twf out/greeting
	PYTHONPATH=out/greeting/src $(RUN) tools.demo

setup: $(READY)

lint: $(READY)
	$(RUN) ruff check
	$(RUN) black --check --quiet --diff .
	$(RUN) mypy
	$(VENV)/bin/lint-imports --no-cache

format: $(READY)
	$(RUN) ruff check --fix-only
	$(RUN) black .

golden: $(READY)
	$(RUN) tools.reference
	$(RUN) pytest tests/emit/test_golden.py tests/docs/test_examples.py --update-golden

server: .tools/temporal/bin/temporal

# Installs twfgen from a wheel and from a git URL, and runs its output without it.
test-install: $(READY)
	$(RUN) tools.check_install

# The oldest libraries that twfgen and its projects claim to work with.
OLDEST := temporalio==1.24.0 pydantic==2.11.0 click==8.2.0 jinja2==3.1.0 lark==1.3.0
OLDEST += pytest==8.3.1
test-oldest:
	$(MAKE) test VENV=.tools/oldest PINS="$(OLDEST)"

test-newest: .tools/python/bin/python
	$(MAKE) test VENV=.tools/newest PYTHON=$(CURDIR)/$<

# BENCH="others --design my.twf" picks rows and options.
bench: $(READY) .tools/peers/.ready
	$(RUN) benchmarks $(BENCH)

load: $(READY) server
	$(RUN) benchmarks.load

mutation: $(READY)
	$(RUN) tools.mutation

clean:
	rm -rf .venv .tools out

$(READY): pyproject.toml
	test -x $(VENV)/bin/python || $(PYTHON) -m venv $(VENV)
	$(RUN) pip install --quiet --editable ".[dev]" $(PINS)
	touch $@

.tools/temporal/bin/temporal:
	micromamba create --quiet --yes --prefix $(CURDIR)/.tools/temporal -c conda-forge temporalio-cli

.tools/python/bin/python:
	micromamba create --quiet --yes --prefix $(CURDIR)/.tools/python -c conda-forge python

.tools/peers/.ready: benchmarks/peers.txt
	$(PYTHON) -m venv .tools/peers
	.tools/peers/bin/python -m pip install --quiet --requirement $<
	touch $@
