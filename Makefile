PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto

.PHONY: demo test lint exhaustive conformance bench reference clean

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: .venv/installed-test .venv-tosa/installed
	$(BIN)/lit -sv --show-unsupported tests/filecheck examples
	$(PYTEST) -m "not exhaustive"

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

exhaustive: .venv/installed-test .venv-tosa/installed
	$(PYTEST) -m exhaustive

conformance: .venv/installed-test .venv-tosa/installed
	$(BIN)/python -m tests.conformance

bench: .venv/installed-test .venv-tosa/installed
	$(BIN)/python -m benchmarks

reference: .venv/installed
	$(BIN)/python tools/reference.py > docs/reference.md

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
