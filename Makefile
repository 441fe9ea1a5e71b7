# Each target sets up what it needs in .venv. Windows users: see the README's pip route.
PYTHON ?= python3
unexport PYTHONDONTWRITEBYTECODE  # or each command that a test starts compiles the whole cooker again
BIN := .venv/bin
READY := .venv/.installed
TOOLS := chromium glslangValidator glslc spirv-val spirv-cross cc c++ node npm ninja cmake xvfb-run xauth
DEBIAN_PACKAGES := chromium glslang-tools glslc spirv-tools spirv-cross build-essential libzstd-dev ninja-build cmake
HEADERS := zstd.h zlib.h EGL/egl.h GLES3/gl3.h vulkan/vulkan_core.h directx/dxgiformat.h
DEBIAN_PACKAGES += zlib1g-dev libegl-dev libgles-dev libegl-mesa0 libgl1-mesa-dri libvulkan-dev directx-headers-dev
DEBIAN_PACKAGES += xvfb xauth libxcursor1 libxinerama1 libxi6 libxrandr2
GODOT ?= godot
DEMO := sample_data/godot
APT := $(if $(filter 0,$(shell id -u)),,sudo) apt-get

.PHONY: cook view godot-demo godot-play godot-picture test test-all lint bench bench-memory bench-views tools clean

cook: $(READY)  ## cook the sample island into cooked/
	$(BIN)/cooker cook sample_data/island/island.toml

view: cook  ## open its Android package in the previewer
	$(BIN)/cooker view cooked/island.android.terrain

godot-demo: $(READY)  ## put the add-on and the island into the demo project
	$(BIN)/cooker runtime --for godot -o $(DEMO) --force >/dev/null
	$(BIN)/cooker cook sample_data/island/island.toml -p godot -o $(DEMO)/cooked

godot-play: godot-demo
	$(GODOT) --path $(DEMO)

godot-picture: godot-demo  ## the README's
	$(GODOT) --path $(DEMO) --resolution 1400x700 -s picture.gd -- $(CURDIR)/docs/images/godot.jpg

test: $(READY)  ## the quick tests that need Python alone
	$(BIN)/pytest -q -n 2 -m "not tools and not slow"

test-all: $(READY) tools  ## the slow ones too, and those that need Godot and the TOOLS
	$(BIN)/pytest -q -n 2 --dist loadfile $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)  ## ARGS="--sizes 1009,4033" for a short one
	@command -v gdal_translate >/dev/null || { $(APT) update -qq && $(APT) install -y -qq gdal-bin libzstd-dev; }
	$(BIN)/python -m benchmarks.run $(ARGS)

bench-memory: $(READY)
	$(BIN)/python -m benchmarks.memory

bench-views: $(READY)  ## ARGS="--largest 1025" for a short one
	$(BIN)/python -m benchmarks.views $(ARGS)

tools:
	@for tool in $(TOOLS); do command -v $$tool >/dev/null || missing="$$missing $$tool"; done; \
	for header in $(HEADERS); do echo "#include <$$header>" | cc -E - >/dev/null 2>&1 || missing="$$missing $$header"; done; \
	for library in Xcursor Xinerama Xi Xrandr; do \
		[ ! -x /sbin/ldconfig ] || /sbin/ldconfig -p | grep -q lib$$library.so || missing="$$missing lib$$library"; \
	done; \
	if [ -n "$$missing" ]; then \
		echo "Installing Debian's packages for:$$missing"; \
		command -v npm >/dev/null || node="nodejs npm"; \
		$(APT) update -qq && $(APT) install -y -qq --no-install-recommends $(DEBIAN_PACKAGES) $$node; \
	fi
	cd tests && npm install --no-package-lock --no-audit --no-fund

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

clean:
	rm -rf .venv build cooked dist tests/node_modules *.egg-info
