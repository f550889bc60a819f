# make bench-replay KERNELS=DIR         the fast build beside the stock build
# make bench-replay RUN=DIR TASKS=DIR   a real sweep, beside the harness's way; needs a GPU
# make bench-timers                     the timers side by side; needs a GPU
# BENCH_ARGS=--help lists each one's options.
.PHONY: bench-replay bench-timers
bench-replay: $(if $(WARPBACK),,all)
	@test -n "$(or $(KERNELS),$(and $(RUN),$(TASKS)))" || \
	    { echo "usage: make bench-replay KERNELS=DIR, or RUN=DIR TASKS=DIR" >&2; exit 2; }
	python3 tests/bench/$(if $(KERNELS),replay,sweep).py $(or $(WARPBACK),$(BUILD)/warpback) \
	    $(or $(KERNELS),$(RUN) $(TASKS)) $(BENCH_ARGS)

bench-timers: $(if $(WARPBACK),,all)
	python3 tests/bench/timers.py $(or $(WARPBACK),$(BUILD)/warpback) $(BENCH_ARGS)
