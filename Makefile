PYTHON ?= python3
BIN := .venv/bin

FLOORS := .venv-floors
# What the library does with other libraries' objects. The front ends are tried by check-install.
CORE_TESTS := tests/datasets tests/fairness tests/models tests/proofs tests/search \
	tests/case/test_reconciliation.py tests/recourse/test_explain.py \
	tests/workspace/test_formats.py tests/test_no_questions.py

.PHONY: run test setup compile check floors check-install test-floors

run: compile
	$(BIN)/streamlit run app.py

test: compile
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(TESTS)

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A plain install of the wheel, beside the oldest version of each dependency that it allows.
floors: setup
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(FLOORS)
	$(BIN)/uv pip install -q --python $(FLOORS) --resolution lowest-direct -r pyproject.toml
	$(BIN)/uv pip install -q --python $(FLOORS) --no-deps .
	$(FLOORS)/bin/python -P -m fairexplain.recourse.compiler

check-install: setup
	$(BIN)/pytest .ci/check_install.py

# The tests are linked in, so that they import the installed package and not the checkout.
test-floors:
	$(BIN)/uv pip install -q --python $(FLOORS) --resolution lowest-direct \
		-r pyproject.toml --extra catboost --extra onnx --extra xgboost -r .ci/floors-tools.txt
	mkdir -p $(FLOORS)/linked && ln -sfn ../../tests ../../benchmarks $(FLOORS)/linked/
	PYTHONSAFEPATH=1 $(FLOORS)/bin/pytest -o pythonpath=$(FLOORS)/linked \
		-n auto --maxprocesses 4 --dist worksteal $(CORE_TESTS)

# Otherwise the first question about a tree model or a network would wait for this. And where
# Python is told to keep no bytecode, each worker would compile the package again.
compile: setup
	$(BIN)/python -m compileall -q fairexplain
	$(BIN)/python -m fairexplain.recourse.compiler

setup: .venv/installed

.venv/installed: requirements.txt requirements-dev.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -r requirements-dev.txt -e .
	touch $@
