PYTHON ?= python3
BIN := .venv/bin
COMPOSE ?= docker compose

.PHONY: run install test test-gpu lint lint-deploy bench bench-gpu bench-loop browser proxy

run: install
	$(BIN)/leafclinic serve $(ARGS)

install: .venv/installed

test: .venv/installed-dev browser proxy
	$(BIN)/pytest $(ARGS)

test-gpu: .venv/installed-dev
	$(BIN)/pytest tests/engine -k gpu

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Node.js and Compose, but no Docker engine.
lint-deploy:
	npx --yes dockerfile-utils@0.16.3 lint Dockerfile
	env $$(sed -n 's/^\([A-Z_]*\)=$$/\1=example/p' deploy/example.env) \
	  $(COMPOSE) --file compose.yaml --file deploy/compose.gpu.yaml config --quiet

bench: install .venv-peers/installed
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.web
	$(BIN)/python -m benchmarks.reports
	$(BIN)/python -m benchmarks.command_line
	$(BIN)/python -m benchmarks.load

bench-gpu: install .venv-peers/installed
	$(BIN)/python -m benchmarks.speed --device cuda

bench-loop: install
	$(BIN)/python -m benchmarks.new_crop

# The browser tests drive the Chromium on PATH. As root on Debian it can be installed unasked.
browser:
	@command -v chromium >/dev/null \
	  || { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
	  || { echo "The browser tests need Chromium on PATH, such as Debian's package chromium."; exit 1; }

# The HTTPS tests run Caddy. Debian's package is only unpacked, since installing it starts a public server.
proxy: | $(BIN)/python
	@command -v caddy >/dev/null || [ -x $(BIN)/caddy ] \
	  || { { [ "$$(id -u)" != 0 ] || apt-get update -qq; } && unpacked=$$(mktemp -d) \
	    && (cd "$$unpacked" && apt-get download -qq caddy && dpkg --extract caddy_*.deb .) \
	    && mv "$$unpacked/usr/bin/caddy" $(BIN)/caddy && rm -r "$$unpacked"; } \
	  || { echo "The HTTPS tests need Caddy 2.6 or later on PATH."; exit 1; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed

# The peers are AGPL, so they get an environment of their own. It borrows torch from .venv.
.venv-peers/installed: benchmarks/peers.txt | .venv/installed
	$(BIN)/python -m venv .venv-peers
	$(BIN)/python -c "import site; print(site.getsitepackages()[0])" \
	  > "$$(.venv-peers/bin/python -c 'import site; print(site.getsitepackages()[0])')/borrowed.pth"
	.venv-peers/bin/python -m pip install --quiet --no-deps ultralytics==8.4.190
	.venv-peers/bin/python -m pip install --quiet --no-warn-conflicts --requirement benchmarks/peers.txt
	touch $@
