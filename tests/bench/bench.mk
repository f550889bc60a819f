# make bench-import [BENCH_ARGS='--sizes 100']   import against jq
# make bench-text                       search against grep -F, and diff against delta
# make bench-browse                     the first screen against tig, key latency and memory
# make bench-chats                      import and search of chat logs, against jq and grep
# make bench                            those four; each needs 3 GB under $TMPDIR
# make bench-replay KERNELS=DIR         the fast build beside the stock build
# make bench-replay RUN=DIR TASKS=DIR   a real sweep, beside the harness's way; needs a GPU
# make bench-timers                     the timers side by side; needs a GPU
# make bench-watch                      from a save to its answer; needs a GPU
# BENCH_ARGS=--help lists each one's options.
.PHONY: bench bench-import bench-text bench-browse bench-chats bench-replay bench-timers bench-watch
bench: bench-browse bench-import bench-text bench-chats

bench-replay: $(if $(WARPBACK),,all)
	@test -n "$(or $(KERNELS),$(and $(RUN),$(TASKS)))" || \
	    { echo "usage: make bench-replay KERNELS=DIR, or RUN=DIR TASKS=DIR" >&2; exit 2; }
	python3 tests/bench/$(if $(KERNELS),replay,sweep).py $(or $(WARPBACK),$(BUILD)/warpback) \
	    $(or $(KERNELS),$(RUN) $(TASKS)) $(BENCH_ARGS)

bench-timers: $(if $(WARPBACK),,all)
	python3 tests/bench/timers.py $(or $(WARPBACK),$(BUILD)/warpback) $(BENCH_ARGS)

bench-watch: $(if $(WARPBACK),,all)
	python3 tests/bench/bench_watch.py $(or $(WARPBACK),$(BUILD)/warpback) $(BENCH_ARGS)

bench-chats: all
	python3 -B tests/bench/bench_chats.py $(BUILD)/warpback $(BENCH_ARGS)

bench-import: all
	python3 -B tests/bench/bench_import.py $(BUILD)/warpback $(BENCH_ARGS)

bench-text: all
	python3 -B tests/bench/bench_text.py $(BUILD)/warpback

bench-browse: all
	python3 -B tests/bench/bench_browse.py $(BUILD)/warpback
