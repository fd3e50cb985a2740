PYTHON ?= python3
INSTALL ?= $(@D)/bin/pip install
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
	VIRTUAL_ENV=$(@D) $(INSTALL) -e ".[test,lint]"
	touch $@

# The sign-in tests' provider needs an older Authlib than Retention is tested with.
.venv/oidc/installed: | .venv/installed
	$(PYTHON) -m venv .venv/oidc
	VIRTUAL_ENV=$(@D) $(INSTALL) oidc-provider-mock "authlib<1.10"
	touch $@
