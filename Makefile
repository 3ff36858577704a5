PYTHON ?= python3
BIN := .venv/bin
NEWEST_PYTHON ?= 3.14
VENVS ?= .venv/versions

.PHONY: demo test test-all lint docs bench test-versions test-lowest test-newest

demo: .venv/installed
	$(BIN)/misinfo demo demo

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -n auto

test-all: test .venv/extras
	$(BIN)/pytest -n auto -m slow

# The quick tests at the lowest versions that pyproject.toml allows, and on the newest Python.
# TESTS narrows them. Both need uv.
test-versions: test-lowest test-newest

test-lowest:
	uv venv --quiet --clear --python 3.11 $(VENVS)/lowest
	uv pip install --quiet --python $(VENVS)/lowest --resolution lowest-direct --editable ".[dev]"
	$(VENVS)/lowest/bin/pytest $(TESTS)

test-newest:
	uv venv --quiet --clear --python $(NEWEST_PYTHON) $(VENVS)/newest
	uv pip install --quiet --python $(VENVS)/newest --editable ".[dev]"
	$(VENVS)/newest/bin/pytest $(TESTS)

docs: .venv/installed
	$(BIN)/python -m tests.reference > docs/commands.md
	$(BIN)/python -m tests.tutorial

bench: .venv/extras
	$(BIN)/python -m tests.benchmarks

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv/extras: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dask,tensorflow,xgboost]"
	touch $@
