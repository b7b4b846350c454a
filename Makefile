PYTHON ?= python3
BIN := .venv/bin

.PHONY: install install-dev run test test-quick soak bench lint pin

install: .venv/installed
install-dev: .venv/installed-dev

run: install
	$(BIN)/argyll dev --example $(ARGS)

test: install-dev
	$(BIN)/python -m tests.support.browser
	$(BIN)/python -m tests.support.rabbitmq
	$(BIN)/python -m tests.support.sign_on
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile $(ARGS)

test-quick: install-dev
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile --quick $(ARGS)

soak: install-dev
	$(BIN)/python -m tests.soak $(ARGS)

bench: install-dev
	$(BIN)/python -m benchmarks $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites both lists of pinned versions from setup.cfg.
PIN := $(BIN)/pip-compile --quiet --strip-extras --no-header --no-annotate --no-emit-options setup.cfg
pin: install
	$(BIN)/pip install --quiet pip-tools
	$(PIN) --output-file requirements.txt
	$(PIN) --extra dev --extra otel --constraint requirements.txt --output-file requirements-dev.txt

.venv/installed: requirements.txt setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
