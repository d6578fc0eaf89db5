# Each target sets up what it needs, in a virtual environment with ROS 2 from wheels.

PYTHON ?= python3
PYTEST_ARGS ?=

# Nothing started here may be heard by a real robot on the network.
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

# Keep a sourced ROS install, or another environment's libraries, apart from the wheels.
unexport PYTHONPATH AMENT_PREFIX_PATH RMW_IMPLEMENTATION ROS_DISTRO _ROS_WHEELS_BOOTSTRAP_COMPLETE
ifneq ($(ROS_DISTRO)$(_ROS_WHEELS_BOOTSTRAP_COMPLETE),)
unexport LD_LIBRARY_PATH
endif

INSTALL := -m pip install --quiet --disable-pip-version-check
PYTEST := -m pytest --numprocesses 3 $(PYTEST_ARGS)
TF2_MSGS := tools/build_interfaces.py tools/tf2_msgs

.PHONY: help demo test lint test-jazzy test-install bench setup setup-jazzy

help:  ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-14s%s\n", $$1, $$2}' Makefile

demo: .venv/.demo  ## Learn the cliff over ROS topics and show the policy
	.venv/bin/td-robot run cliff --show

test: setup  ## Run the tests
	.venv/bin/python $(PYTEST)

lint: .venv/.dev  ## Check style, types and the direction of imports
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

test-jazzy: setup-jazzy  ## Run the topic-level tests on a Jazzy robot's versions, without numba
	.venv-jazzy/bin/python $(PYTEST) -m ros

test-install: .venv/.dev  ## Install from a wheel, from git and with colcon, and run each
	.venv/bin/python -m pytest tools/check_install.py

bench: setup  ## Measure against the peers; BENCH_ARGS=--help lists the items
	.venv/bin/python benchmarks/run.py $(BENCH_ARGS)

setup: .venv/.dev  ## Only prepare .venv
	.venv/bin/python $(TF2_MSGS)

setup-jazzy: .venv-jazzy/.dev  ## Only prepare .venv-jazzy
	.venv-jazzy/bin/python $(TF2_MSGS)

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 13))' || \
		{ echo "The ROS wheels need Python 3.10 to 3.13; add PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.demo: setup.py | .venv/bin/pip
	.venv/bin/python $(INSTALL) --editable '.[ros]'
	@touch $@

.venv/.dev: setup.py | .venv/bin/pip
	.venv/bin/python $(INSTALL) --editable '.[ros,bags,gym,cluster,test,dev]'
	@touch $@ .venv/.demo

.venv-jazzy/bin/pip:
	python=$$(tools/find_python.sh 3.12 .venv-python3.12) && "$$python" -m venv .venv-jazzy

.venv-jazzy/.dev: setup.py tools/requirements-jazzy.txt | .venv-jazzy/bin/pip
	.venv-jazzy/bin/python $(INSTALL) --requirement tools/requirements-jazzy.txt
	.venv-jazzy/bin/python $(INSTALL) --no-deps --editable .
	@touch $@
