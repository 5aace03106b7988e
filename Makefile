PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto

# The tests run side by side, and the benchmarks are on one thread.
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test docs lint exhaustive conformance mutants bench reference ready clean

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: ready
	$(BIN)/lit -sv --show-unsupported tests/filecheck examples
	$(PYTEST) -m "not exhaustive and not docs"

docs: ready
	$(PYTEST) -m docs

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

exhaustive: ready
	$(PYTEST) -m exhaustive

conformance: ready
	$(BIN)/python -m tests.conformance

mutants: ready
	$(BIN)/python -m tests.mutation

bench: ready
	$(BIN)/python -m benchmarks

reference: .venv/installed
	$(BIN)/python tools/reference.py > docs/reference.md
	$(BIN)/python tools/api_reference.py > docs/api.md

# Tests start the commands hundreds of times; where Python is told not to cache bytecode, each would compile it anew.
ready: .venv/installed-test .venv-tosa/installed
	$(BIN)/python -m compileall -q tosa_ext

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-test: .venv/installed
	$(BIN)/pip install -q -e ".[test]"
	touch $@

# Arm's tools pin an old numpy and flatbuffers, so they get an environment of their own.
.venv-tosa/installed: tests/oracles/requirements-tosa.txt
	$(PYTHON) -m venv .venv-tosa
	.venv-tosa/bin/pip install -q -r $<
	touch $@

clean:
	rm -rf .venv .venv-tosa build *.egg-info
