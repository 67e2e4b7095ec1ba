# `make` builds build/fieldline. `make demo` and `make test` install what is missing first.

BUILD_PACKAGES := cmake g++ ninja-build libcli11-dev libeigen3-dev libfmt-dev liblapacke-dev libmuparser-dev \
	libopenblas-openmp-dev libpng-dev libtiff-dev libtomlplusplus-dev libxsimd-dev nlohmann-json3-dev opencl-c-headers \
	zlib1g-dev
TEST_PACKAGES := libgmock-dev libgtest-dev librapidcheck-dev ocl-icd-libopencl1 pocl-opencl-icd python3-meshio \
	python3-pil python3-pytest python3-scipy python3-tifffile
LINT_PACKAGES := clang-format clang-tidy libomp-dev python3-venv
JOBS := $(shell nproc)

.PHONY: all demo test lint docs clean configure-tests

all:
	@scripts/install-packages $(BUILD_PACKAGES)
	@test -f build/build.ninja || cmake --preset default -DFIELDLINE_TESTS=OFF
	cmake --build --preset default --parallel $(JOBS) --target fieldline_cli

demo: all
	rm -rf build/demo && mkdir build/demo
	cd build/demo && for name in capacitor loudspeaker resonator fibres vortex-street wave-flume; do \
		echo && ../fieldline example $$name && ../fieldline run $$name.toml || exit; done

configure-tests:
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	cmake --preset default -DFIELDLINE_TESTS=ON

test: configure-tests
	cmake --build --preset default --parallel $(JOBS)
	ctest --preset default --parallel $(JOBS)

lint: configure-tests
	@scripts/install-packages $(LINT_PACKAGES)
	scripts/lint

docs: all
	build/fieldline keys --markdown > docs/keys.md

clean:
	rm -rf build build-package build-sanitize
