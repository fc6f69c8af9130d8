PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test quick

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/pip install --quiet --upgrade --target .venv/old-duckdb duckdb==1.1.3
	touch $@

demo: install
	$(BIN)/costcast demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

quick: install
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m 'not slow'
