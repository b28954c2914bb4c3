# A few names for CMake's commands. CMAKE_FLAGS goes to the configure step.
BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON := $(abspath $(BUILD))/venv/bin/python
# Ubuntu's is a snap, so there the report's tests use one that is on the PATH, or are skipped.
CHROMIUM := $(shell grep -sqx ID=debian /etc/os-release && echo chromium-driver python3-selenium)

.PHONY: all configure demo everything test tables site deb wheel bench lint clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target braggart_cli braggart_spotfinder braggart_shared

configure:
	scripts/install-packages
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

demo: all
	rm -rf demo/frames
	$(BUILD)/braggart simulate demo/frames
	$(BUILD)/braggart find demo/frames --index
	$(BUILD)/braggart find demo/frames --index -o demo/spots.csv -o demo/frames.jsonl -o demo/report.html
	@echo "The spots are in demo/spots.csv. Open demo/report.html in a browser to see them."

# The programs, the Python module, the tests and the benchmarks.
everything: WITH_PYTHON ?= ON
everything: configure
	scripts/install-packages python3-dev python3-venv python3-pandas python3-matplotlib \
	  python3-pil libopenmpi-dev openmpi-bin $(CHROMIUM)
	[ $(WITH_PYTHON) = OFF ] || scripts/make-venv $(BUILD) 'nanobind>=3.1,<4'
	cmake $(BUILD) -DBRAGGART_PYTHON=$(WITH_PYTHON) -DPython_EXECUTABLE=$(PYTHON)
	cmake --build $(BUILD) --parallel $(JOBS)

test: everything
	ctest --test-dir $(BUILD) --parallel $(JOBS) --verbose --no-tests=error

# The keywords' types and the manual's tables, after a change to an option or a column.
tables: everything
	PYTHONPATH=$(BUILD)/python $(PYTHON) -B scripts/make_tables.py

# The manual as a site, with references made from the source. A broken link fails it, and so does
# a public name without a description.
site: export BRAGGART_DOXYGEN_XML := $(abspath $(BUILD))/doxygen
site: everything
	scripts/install-packages doxygen
	scripts/make-venv $(BUILD) 'sphinx~=9.0' 'myst-parser~=5.2' 'breathe~=5.1' furo
	rm -rf $(BUILD)/site $(BUILD)/doxygen
	doxygen docs/site/Doxyfile
	PYTHONPATH=$(BUILD)/python $(PYTHON) -B -m sphinx --quiet --fail-on-warning --conf-dir docs/site . $(BUILD)/site
	cp $(BUILD)/site/README.html $(BUILD)/site/index.html
	@echo "Open $(BUILD)/site/index.html in a browser."

deb: all
	scripts/install-packages dpkg-dev file
	cd $(BUILD) && cpack

# The wheel holds the libraries that it needs. It is built beside $(BUILD) with the same compiler
# and flags, so that ccache has its objects already.
wheel:
	scripts/install-packages python3-dev python3-venv
	scripts/make-venv $(BUILD) auditwheel patchelf 'nanobind>=3.1,<4' 'scikit-build-core>=0.11'
	rm -rf $(BUILD)/bare-wheels $(BUILD)/wheels
	CXX=$${CXX:-c++} CMAKE_ARGS="$(CMAKE_FLAGS)" $(PYTHON) -m pip wheel --no-deps --no-build-isolation \
	  --config-settings build-dir=$(BUILD)-wheel --wheel-dir $(BUILD)/bare-wheels .
	PATH="$(dir $(PYTHON)):$$PATH" auditwheel repair --wheel-dir $(BUILD)/wheels $(BUILD)/bare-wheels/*.whl

bench: configure
	scripts/install-packages python3-scipy
	cmake --build $(BUILD) --parallel $(JOBS) --target braggart_cli braggart_bench
	/usr/bin/python3 -B bench/run.py --build $(BUILD)

lint: configure
	scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD) $(BUILD)-wheel demo
