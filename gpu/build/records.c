#include "gpu/build/records.h"

const char *const header_set_names[HEADER_SET_COUNT] = {NULL, "slim", "whole"};
const char *const build_step_names[STEP_COUNT] = {"precompile",  "fast_build", "blame",
                                                  "stock_build", "generator",  "disassemble"};

#define RECORD named_text
static const struct codec named_text_codec = RECORD_CODEC(FIELD(name), FIELD(text));
#undef RECORD

#define RECORD extension
const struct codec extension_codec = RECORD_CODEC(
    FIELD(name), FIELD_AS(sources, LIST_OF(&named_text_codec)),
    FIELD_AS(headers, LIST_OF(&named_text_codec)), OPTIONAL_FIELD(library_digest),
    FIELD(lacks_folder), FIELD(refused), FIELD(with_cuda), FIELD(is_program), FIELD(arch_list),
    FIELD(cflags), FIELD(cuda_cflags), FIELD(ldflags), FIELD(cpp_words), FIELD(nvcc_words),
    FIELD(link_words), OPTIONAL_FIELD(failed_to_load));
#undef RECORD

#define RECORD device_side
static const struct codec device_side_codec =
    RECORD_CODEC(FIELD(name), FIELD(source), FIELD(expressions));
#undef RECORD

#define RECORD triton_kernel
static const struct codec triton_kernel_codec =
    RECORD_CODEC(FIELD(cubin), FIELD(ptx), FIELD(shared_bytes));
#undef RECORD

#define RECORD binary
const struct codec binary_codec =
    RECORD_CODEC(FIELD(module), FIELD_AS(device_sides, LIST_OF(&device_side_codec)), FIELD(log),
                 FIELD_AS(triton_kernels, LIST_OF(&triton_kernel_codec)),
                 FIELD_AS(triton_sources, LIST_OF(&named_text_codec)));
#undef RECORD

#define RECORD build_request
const struct codec build_request_codec = RECORD_CODEC(
    FIELD_NAMED("op", step, WORD_IN(build_step_names)),
    FIELD_AS(toolchain, POINTER_TO(&toolchain_codec)), FIELD(support), FIELD(arch),
    FIELD_AS(extension, POINTER_TO(&extension_codec)), FIELD_AS(headers, WORD_IN(header_set_names)),
    FIELD(into), FIELD(slim_folder), FIELD(whole_folder), FIELD(avoid_slim), FIELD(rejected),
    FIELD(log), OPTIONAL_FIELD_AS(binary, POINTER_TO(&binary_codec)));
#undef RECORD

#define RECORD build_result
const struct codec build_result_codec =
    RECORD_CODEC(FIELD(ok), FIELD(why), FIELD(log), FIELD(slim),
                 FIELD_AS(needs, WORD_IN(header_set_names)), FIELD(rejected), FIELD(sure),
                 OPTIONAL_FIELD(trouble), FIELD_AS(device_sides, LIST_OF(&device_side_codec)));
#undef RECORD

struct named_text *text_named(const struct named_texts *texts, struct str name)
{
    VEC_EACH (text, texts)
        if (text->name && str_is(name, text->name))
            return text;
    return NULL;
}
