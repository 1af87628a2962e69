PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n logical --maxprocesses 4 --dist loadgroup

.PHONY: book test quick install lint notebooks results samples bench

book: install
	$(BIN)/acorns book

test: install
	$(PYTEST) --nbval

quick: install
	$(PYTEST) tests -m "not slow"

install: .venv/.installed

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# ONLY=name, or ONLY="name name", limits these four to some chapters or benchmarks.
notebooks: install
	$(BIN)/python -m acornslib._book notebooks $(ONLY)
	$(BIN)/acorns charts book/index.ipynb -o book/images --format svg --force

results: install
	$(BIN)/python -m acornslib._book results $(ONLY)

samples: install
	$(PYTEST) tests/book/test_samples.py --samples="$(ONLY)"

bench: install
	$(BIN)/python -m benchmarks $(ONLY)
