PYTHON ?= python3
# Not `?=`: this directory is cleared, so it must never come from the environment.
VENV := .venv
BIN := $(VENV)/bin

.PHONY: reproduce test test-bounds lint

reproduce: $(VENV)/installed
	$(BIN)/matchembeds reproduce

test: $(VENV)/installed-dev
	$(BIN)/pytest

# Numba checks no bounds by default, so the kernels' tests run once more with the checks on.
test-bounds: $(VENV)/installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/search tests/formats tests/encoders/test_export.py tests/matchembeds/test_api.py tests/matchembeds/test_index.py

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/installed: pyproject.toml
	@echo "Installing matchembeds and its solvers into $(VENV), once; this takes about a minute."
	$(PYTHON) -m venv --clear $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
