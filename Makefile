PYTHON ?= python3
BIN := .venv/bin
# The slow tests lie together, so a worker that runs out of tests takes some from another.
PYTEST := $(BIN)/pytest -q -rfEs -n auto --maxprocesses 4 --dist worksteal

# The checks of the exported page's scripts need Node.js 18 or later.
NODE_TOOLS := tools/javascript/node_modules
HAS_NODE = $(shell command -v npm >/dev/null && node -p 'parseInt(process.versions.node) >= 18')

.PHONY: run test test-core lint lint-page torch system pictures translations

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
	@$(if $(filter true,$(HAS_NODE)),$(MAKE) --no-print-directory lint-page,echo "Skipped the checks of resources/page: they need Node.js 18 or later, with npm.")

lint-page: $(NODE_TOOLS)
	$(NODE_TOOLS)/.bin/eslint --config tools/javascript/eslint.config.mjs resources/page
	$(NODE_TOOLS)/.bin/tsc --project tools/javascript
	$(NODE_TOOLS)/.bin/prettier --print-width 100 --check resources/page

# With PyTorch installed, the tests check the maths and the export against it too.
torch: system .venv/torch

pictures: system .venv/dev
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

$(NODE_TOOLS): tools/javascript/package.json
	cd tools/javascript && npm install --no-package-lock --ignore-scripts --no-audit --no-fund
	@touch $@
