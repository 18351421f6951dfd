# Each target installs what it needs into .venv. The machine needs only make and any Python 3 with its venv module:
# that Python installs uv, and uv finds or downloads the version in .python-version.
PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
INSTALL := $(UV) pip install --quiet --compile-bytecode --python .venv --constraints requirements.txt --editable

.PHONY: run test lint bench check-gpu hooks install-train pins

run: .venv/.serve-installed
	$(BIN)/sonokine serve $(ARGS)

# Two test processes share the cores, so idle OpenMP threads must not spin. In the order of collection, the slow files
# come first, so that both processes end together.
test: .venv/.dev-installed
	OMP_WAIT_POLICY=passive $(BIN)/pytest --cov --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy --num-workers 2

bench: .venv/.dev-installed
	$(BIN)/python benchmarks/speed.py $(ARGS)

check-gpu: .venv/.dev-installed
	$(BIN)/python benchmarks/check_gpu.py
	$(BIN)/python benchmarks/training.py --device cuda --steps 30

hooks: .venv/.dev-installed
	$(BIN)/pre-commit install

install-train: .venv/.created
	$(INSTALL) '.[train]'

# Update requirements.txt. The extras are resolved together, because ONNX Runtime and torch share CUDA libraries.
pins: | $(UV)
	$(UV) pip compile --quiet pyproject.toml --python-version $$(cat .python-version) --universal --all-extras \
		--no-header --no-annotate --output-file requirements.txt $(ARGS)

# The first line runs outside the checkout, where a version manager does not insist on .python-version. uv is a
# native program, so its requires-python does not apply; an old pip must be upgraded to recognize its wheel.
$(UV):
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet 'pip==21.3.1; python_version < "3.7"'
	.uv/bin/python -m pip install --quiet --ignore-requires-python --only-binary :all: $$(grep '^uv==' requirements.txt)

.venv/.created: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv
	touch $@

.venv/.serve-installed: pyproject.toml requirements.txt .venv/.created
	$(INSTALL) .
	touch $@

.venv/.dev-installed: pyproject.toml requirements.txt .venv/.created
	$(INSTALL) '.[dev]'
	touch $@ .venv/.serve-installed
