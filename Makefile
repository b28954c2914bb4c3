# A few names for CMake's commands. CMAKE_FLAGS goes to the configure step.
BUILD ?= build
JOBS ?= $(shell nproc)

.PHONY: all configure demo test bench lint clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target braggart_cli

configure:
	scripts/install-packages
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

demo: all
	rm -rf demo/frames
	$(BUILD)/braggart simulate demo/frames
	$(BUILD)/braggart find demo/frames
	$(BUILD)/braggart find demo/frames -o demo/spots.csv -o demo/frames.jsonl
	@echo "The spots are in demo/spots.csv, and a record of each frame is in demo/frames.jsonl."

test: configure
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --verbose --no-tests=error

bench: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target braggart_cli braggart_bench
	bench/run.py --build $(BUILD)

lint: configure
	scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD) demo
