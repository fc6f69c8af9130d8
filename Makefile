PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test quick

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The oldest client that must open a snapshot.
.venv/old-duckdb: | install
	$(BIN)/pip install --quiet --no-warn-conflicts --target $@ duckdb==1.1.3

demo: install
	$(BIN)/costcast demo

test: install .venv/old-duckdb
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

quick: install
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m 'not slow'
