PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint verify concurvity

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

run: install
	$(BIN)/mnam evaluate data=california

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

verify: install
	MNAM_DATA="$(DATA)" OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 -m verify -rsP tests/verify

concurvity: install
	$(BIN)/python -m experiments.concurvity

include experiments/targets.mk
