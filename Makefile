PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint bench install install-all

demo: install  ## grade a made-up class of each assignment
	@rm -rf results/demo
	@$(BIN)/python -m tools.desk_class results/demo 24
	@set -e; for name in descent duality; do \
	    $(BIN)/python -m tools.classroom $$name results/demo/$$name-class 24; \
	    cp assignments/$$name/$$name.ipynb results/demo/$$name-class/blank.ipynb; \
	    head -c 2000 assignments/$$name/$$name.ipynb > results/demo/$$name-class/cut-short.ipynb; \
	    $(BIN)/optgrade grade $$name results/demo/$$name-class --out results/demo/$$name; echo; \
	done
	@$(BIN)/optgrade grade training results/demo/training-class.zip --roster results/demo/export.csv --out results/demo/training
	@echo
	@echo "To open this made-up term at the marking desk, in your browser, run:"
	@echo "    $(BIN)/optgrade serve --out results/demo"

test: install-all
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

lint: install-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install-all  ## compare with otter and nbgrader; takes about half an hour
	$(BIN)/python -m tools.bench $(ARGS)

install: .venv/installed  ## enough for grading
install-all: .venv/installed-all  ## also otter, nbgrader, Dask and the test tools

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/installed-all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch .venv/installed $@
