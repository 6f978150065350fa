PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test setup check check-wheel

run: setup
	$(BIN)/streamlit run app.py

test: setup
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(TESTS)

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: setup
	$(BIN)/pytest .ci/check_install.py

setup: .venv/installed

.venv/installed: requirements.txt requirements-dev.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -r requirements-dev.txt -e .
	touch $@
