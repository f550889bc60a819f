#include "gpu/check/toolchain_drift.h"

/* Code that built when it was logged, and that today's PyTorch or CUDA no longer takes. */
void note_toolchain_drift(struct evaluation *evaluation)
{
    /* What the compiler says, and what that means. */
    static const char *const drifts[][2] = {
        {"DeprecatedTypeProperties",
         "it passes tensor.type() to AT_DISPATCH, which only older PyTorch takes"},
        {"or later compatible compiler is required",
         "it asks for an older C++ standard than this PyTorch takes"},
        {"Unsupported gpu architecture",
         "it asks for a GPU architecture that this CUDA does not know"},
    };
    for (size_t i = 0; i < COUNT_OF(drifts) && evaluation->result->cause == CAUSE_BUILD_ERROR;
         i++) {
        if (str_contains(str_of(evaluation->result->reason), drifts[i][0])) {
            evaluation->result->blame = BLAME_TOOLCHAIN;
            add_finding(evaluation, "toolchain", SEVERITY_NOTE, "%s; --python chooses another",
                        drifts[i][1]);
        }
    }
}
