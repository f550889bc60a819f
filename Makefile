# make            build/warpback; installs nothing and needs no CUDA
# make run        the browser on the examples   } these first install what they lack,
# make test       every test that needs no GPU  } and say so
# make test-gpu   the tests that need one
# make portable   build/warpback-portable, for machines without our libraries
# make lint       the linters; `make format` mends the layout
# Local settings go in config.mk. V=1 shows commands; WERROR=1 makes warnings errors.

-include config.mk

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)
Q := $(if $(V),,@)
SAY := $(if $(V),@:,@echo)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wpointer-arith \
            -Wundef -Wvla -Wwrite-strings $(if $(WERROR),-Werror)
LANGUAGE := -std=c11 -D_GNU_SOURCE -DWARPBACK_VERSION='"$(VERSION)"' -I.
COMPILE := $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -pthread
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

LIBRARIES := -lncursesw -ltinfo -lsqlite3 -ljansson -lgumbo -larchive -lzstd -lz -lnettle \
             -llzma -lbz2 -lutf8proc -lseccomp -lyaml
SYSTEM_LIBRARIES := -lm -ldl -pthread

# gpu/runtime is a shared library that the runner loads, not a part of the program.
RUNTIME_SOURCES := $(wildcard gpu/runtime/*.c)
SOURCES := $(filter-out $(RUNTIME_SOURCES),$(sort $(wildcard $(foreach d,core import gpu tui cli,$d/*.c $d/*/*.c))))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
EMBEDDED := $(sort $(wildcard core/schema/*.sql import/decode/*.py gpu/export/*.py gpu/runner/*.py gpu/runner/*/*.py gpu/runtime/*.cu gpu/selftest/*.* gpu/cxx/*.* gpu/cxx/*/*.* fixtures/logs/*.*)) \
            scripts/make-python $(BUILD)/gpu/runtime.so $(BUILD)/fast-build.id

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

.PHONY: all portable run test test-unit test-unit-sanitized test-programs test-gpu unit-tests lint format clean FORCE
.SECONDARY:

all: $(BUILD)/warpback
portable: $(BUILD)/warpback-portable

$(BUILD)/warpback: $(OBJECTS)
	$(SAY) "  LINK  $@"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(SYSTEM_LIBRARIES)

# libc stays dynamic: a static one could not load CUDA's libraries.
$(BUILD)/warpback-portable: $(OBJECTS)
	$(SAY) "  LINK  $@"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -s -o $@ $^ -Wl,-Bstatic $(LIBRARIES) -Wl,-Bdynamic $(SYSTEM_LIBRARIES)

$(BUILD)/%.o: %.c $(BUILD)/flags
	$(SAY) "  CC    $<"
	@mkdir -p $(@D)
	$(Q)$(COMPILE) -MMD -MP -c -o $@ $<

# Never sanitized: it is loaded into Python.
$(BUILD)/gpu/runtime.so: $(RUNTIME_SOURCES) $(wildcard gpu/runtime/*.h) gpu/sandbox/confine.c gpu/sandbox/confine.h $(BUILD)/flags
	$(SAY) "  CC    $@"
	@mkdir -p $(@D)
	$(Q)$(CC) $(LANGUAGE) $(WARNINGS) -O2 -fPIC -shared -s -o $@ $(filter %.c,$^) $(SYSTEM_LIBRARIES)

# Cached fast builds are keyed by the code that made them.
$(BUILD)/fast-build.id: $(sort $(wildcard gpu/split/*.* gpu/build/*.* gpu/disassembly/*.* gpu/cxx/*.* gpu/cxx/*/*.*)) $(BUILD)/flags
	$(Q)cat $(filter gpu/%,$^) | sha256sum > $@

$(BUILD)/embedded.o: scripts/embed $(EMBEDDED) $(BUILD)/flags
	$(SAY) "  EMBED $@"
	$(Q)scripts/embed $(BUILD) $(EMBEDDED) | $(CC) -x assembler -c -o $@ -

# Rewritten only when the flags change, which rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo $(COMPILE) | cmp -s - $@ || echo $(COMPILE) > $@

$(BUILD)/libwarpback.a: $(filter-out $(BUILD)/cli/main.o,$(OBJECTS))
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(UNIT_SUPPORT) $(BUILD)/libwarpback.a
	$(SAY) "  LINK  $@"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBRARIES) $(SYSTEM_LIBRARIES)

run:
	@scripts/install-missing build python-if-gpu
	@$(MAKE) --no-print-directory -j$(JOBS) all
	$(BUILD)/warpback --db $(BUILD)/examples.db fixtures/logs

test:
	@scripts/install-missing build test python
	@$(MAKE) --no-print-directory -j$(JOBS) all portable unit-tests
	@$(MAKE) --no-print-directory test-unit test-unit-sanitized test-programs

unit-tests: $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

test-unit-sanitized:
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/sanitized CFLAGS='-g $(SANITIZE)' test-unit

test-programs: all
	WARPBACK=$(BUILD)/warpback scripts/pytest $(PYTEST_ARGS)

# `make test-gpu WARPBACK=FILE` tests a binary that was built elsewhere.
test-gpu: $(if $(WARPBACK),,all)
	WARPBACK=$(or $(WARPBACK),$(BUILD)/warpback) scripts/pytest tests/gpu $(PYTEST_ARGS)

lint format:
	@scripts/install-missing build test lint
	@scripts/lint $@ $(LANGUAGE) $(WARNINGS)

clean:
	rm -rf $(BUILD)

include scripts/install.mk $(wildcard tests/*/*.mk)
-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(UNIT_SUPPORT:.o=.d)
