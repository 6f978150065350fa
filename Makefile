PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test setup compile check check-wheel

run: compile
	$(BIN)/streamlit run app.py

test: compile
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(TESTS)

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: setup
	$(BIN)/pytest .ci/check_install.py

# Otherwise the first question about a tree model or a network would wait for this.
compile: setup
	$(BIN)/python -m fairexplain.recourse.compiler

setup: .venv/installed

.venv/installed: requirements.txt requirements-dev.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -r requirements-dev.txt -e .
	touch $@
