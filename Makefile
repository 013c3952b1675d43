PYTHON ?= python3
BIN := .venv/bin
# The slow tests lie together, so a worker that runs out of tests takes some from another.
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: run test test-core lint torch system pictures translations

# Options go in ARGS: make run ARGS="book.txt --cell lstm"
run: system .venv/app
	$(BIN)/rnnviz $(ARGS)

test: lint
	$(PYTEST)

# The tests that need no window: the maths, the texts, training, files, the API and the commands.
test-core: system .venv/dev
	$(PYTEST) --ignore tests/gui

lint: system .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# With PyTorch installed, the tests check the maths and the export against it too.
torch: system .venv/torch

pictures: system .venv/app
	xvfb-run -a -s "-screen 0 1600x1000x24" $(BIN)/python docs/make_pictures.py

translations: system .venv/dev
	$(BIN)/python tools/translations.py

system:
	@sh .ci/system-packages "$(PYTHON)"

$(BIN)/pip: | system
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rnnviz needs Python 3.11 or newer. Try: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e '.[dev]'
	@touch $@ .venv/app

.venv/torch: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e '.[torch]'
	@touch $@ .venv/app
