VERSION := $(shell cat .python-version)
BIN := .venv/bin
# The name has the version in it, so that a change of version makes a new environment.
INSTALLED := .venv/installed-$(VERSION)
IS_WANTED := import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")

.PHONY: demo test test-all lint docs bench

demo: $(INSTALLED)
	$(BIN)/misinfo demo demo

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -n auto

test-all: test .venv/extras
	$(BIN)/pytest -n auto -m slow

docs: $(INSTALLED)
	$(BIN)/python -m tests.reference > docs/commands.md
	$(BIN)/python -m tests.tutorial

bench: .venv/extras
	$(BIN)/python -m tests.benchmarks

$(BIN)/python$(VERSION):
	@for python in python$(VERSION) python3; do \
		if $$python -c '$(IS_WANTED)' 2> /dev/null; then exec $$python -m venv --clear .venv; fi; \
	done; \
	if command -v uv > /dev/null; then exec uv venv --quiet --clear --seed --python $(VERSION) .venv; fi; \
	echo "Install Python $(VERSION), or uv (https://docs.astral.sh/uv/), which fetches it." >&2; exit 1

$(INSTALLED): pyproject.toml | $(BIN)/python$(VERSION)
	$(BIN)/python -m pip install --quiet --upgrade --editable ".[dev]"
	touch $@

.venv/extras: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --editable ".[dask,tensorflow,xgboost]"
	touch $@
