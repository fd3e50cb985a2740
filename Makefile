PYTHON ?= python3
PIP_FLAGS ?=
BIN := .venv/bin

.PHONY: run test lint benchmarks

run: .venv/installed
	$(BIN)/retention

test: .venv/installed .venv/oidc/installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed
	$(BIN)/pip install -e ".[benchmarks]"
	$(BIN)/python -m benchmarks

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install $(PIP_FLAGS) -e ".[test,lint]"
	touch $@

# The sign-in tests' provider needs an older Authlib than Retention is tested with.
.venv/oidc/installed: | .venv/installed
	$(PYTHON) -m venv .venv/oidc
	.venv/oidc/bin/pip install $(PIP_FLAGS) oidc-provider-mock "authlib<1.10"
	touch $@
