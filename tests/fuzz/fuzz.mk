# make fuzzers                  a libFuzzer program for each tests/fuzz/fuzz_*.c, in build/fuzz/
# make fuzz [FUZZ_SECONDS=300]  runs each under ASan and UBSan; needs clang

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 300
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SOURCES := $(filter-out cli/% tui/%,$(SOURCES))
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/fuzz-objects/%.o)

.PHONY: fuzz fuzzers
fuzzers: $(FUZZERS)

fuzz: fuzzers
	tests/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)

$(BUILD)/fuzz-objects/%.o: %.c
	$(SAY) "  CC    $< (fuzzing)"
	@mkdir -p $(@D)
	$(Q)$(FUZZ_CC) $(LANGUAGE) -gline-tables-only $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(BUILD)/fuzz-objects/libwarpback.a: $(FUZZ_OBJECTS) $(BUILD)/embedded.o
	$(Q)rm -f $@ && $(AR) qcs $@ $^

# Static, like the portable binary, so that they can be taken to a larger machine.
$(BUILD)/fuzz/%: $(BUILD)/fuzz-objects/tests/fuzz/%.o $(BUILD)/fuzz-objects/libwarpback.a
	$(SAY) "  LINK  $@"
	@mkdir -p $(@D)
	$(Q)$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ -Wl,-Bstatic $(LIBRARIES) -Wl,-Bdynamic $(SYSTEM_LIBRARIES)

-include $(FUZZ_OBJECTS:.o=.d)
