# `make` builds build/fieldline. `make demo` and `make test` install what is missing first.

BUILD_PACKAGES := cmake fonts-dejavu-core g++ ninja-build libcli11-dev libeigen3-dev libexpat1-dev libfmt-dev \
	liblapacke-dev libmetis-dev libmuparser-dev libopenblas-openmp-dev libpng-dev libstb-dev libtiff-dev \
	libtomlplusplus-dev libudunits2-dev libutf8proc-dev libxsimd-dev nlohmann-json3-dev opencl-c-headers zlib1g-dev
# Run as a program of its own, for CAD files and for Maxwell's tetrahedra.
RUN_PACKAGES := gmsh
PYTHON_PACKAGES := python3-dev python3-venv
# Ubuntu has Chromium only as a snap.
TEST_PACKAGES := libgmock-dev libgtest-dev libopenmpi-dev librapidcheck-dev ngspice ocl-icd-libopencl1 openmpi-bin \
	pocl-opencl-icd qemu-user xz-utils $(shell grep -qx ID=debian /etc/os-release && echo chromium)
LINT_PACKAGES := clang-format clang-tidy libomp-dev
JOBS := $(shell nproc)
PYTHON := $(CURDIR)/build/venv/bin/python

.PHONY: all demo test lint docs gallery packages wheel test-wheel clean configure-tests

all:
	@scripts/install-packages $(BUILD_PACKAGES) $(RUN_PACKAGES)
	@test -f build/build.ninja || cmake --preset default -DFIELDLINE_TESTS=OFF
	cmake --build --preset default --parallel $(JOBS) --target fieldline_cli

demo: all
	rm -rf build/demo && mkdir build/demo
	cd build/demo && for name in capacitor loudspeaker resonator fibres vortex-street wave-flume; do \
		echo && ../fieldline example $$name && ../fieldline run $$name.toml || exit; done

# What `pip install .` needs of the system.
packages:
	@scripts/install-packages $(BUILD_PACKAGES) $(PYTHON_PACKAGES)

build/venv/requirements.txt: tests/requirements.txt | packages
	/usr/bin/python3 -m venv build/venv
	$(PYTHON) -m pip install --quiet -r $<
	cp $< $@

configure-tests: build/venv/requirements.txt
	@scripts/install-packages $(RUN_PACKAGES) $(TEST_PACKAGES)
	cmake --preset default -DFIELDLINE_TESTS=ON -DFIELDLINE_PYTHON=ON -DPython_EXECUTABLE=$(PYTHON)

test: configure-tests
	cmake --build --preset default --parallel $(JOBS)
	ctest --preset default --parallel $(JOBS)

lint: configure-tests
	@scripts/install-packages $(LINT_PACKAGES)
	scripts/lint

docs: all
	build/fieldline keys --markdown > docs/keys.md

gallery: all
	@scripts/install-packages pngquant
	scripts/gallery

wheel: build/venv/requirements.txt
	rm -rf build-wheel/dist
	$(PYTHON) -m pip wheel --verbose --no-deps --wheel-dir build-wheel/dist .

# The tests of the Python package, on the wheel in an environment of its own.
test-wheel: wheel
	@scripts/install-packages $(RUN_PACKAGES) $(TEST_PACKAGES)
	/usr/bin/python3 -m venv --clear build-wheel/venv
	build-wheel/venv/bin/pip install --quiet -r tests/requirements.txt "$$(ls build-wheel/dist/*.whl)[cuda]"
	PYTHONPATH= FIELDLINE=$(CURDIR)/build-wheel/venv/bin/fieldline \
		build-wheel/venv/bin/pytest -rs -p no:cacheprovider tests/python

clean:
	rm -rf build build-package build-sanitize build-wheel
