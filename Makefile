PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint

demo: $(VENV)/.demo
	$(BIN)/python -m svmbench +experiment=iris
	@echo 'From here, write $(BIN)/python in place of python.'

# The first line compiles the solver once, for all of the tests' processes.
test: $(VENV)/.dev
	$(BIN)/python -c "from svmbench import SVC; [SVC(max_iter=n).fit([[0], [1]], [0, 1]).predict([[0]]) for n in (-1, 9)]"
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# mypy and import-linter cannot follow the package's mapping, so they get it as a tree of copies.
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -r svmbench pyproject.toml build/lint/ && cp -r solvers conf build/lint/svmbench/
	cd build/lint && $(abspath $(BIN))/mypy --cache-dir ../../.mypy_cache --package svmbench
	cd build/lint && $(abspath $(BIN))/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@
