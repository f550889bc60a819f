/* Any text as Nsight Compute's report; what is read can be shown, and compared. */
#include "core/explain/counters_sheet.h"
#include "core/explain/figure_diff.h"
#include "gpu/measure/attach_counters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct replay_result *result = result_new();
    struct ncu_launches launches =
        ncu_read_report((struct str){(const char *)data, size}, result->arena);
    attach_counters(result, &launches);
    struct version_figures own = version_figures_of("a", &LOGGED_NOTHING, result->counters, result);
    struct figure_diff diff = figure_diff_of(own, own);
    if (diff.faster || figures_differ(&diff))
        abort();
    struct sheet sheet = {0};
    sheet_add_counters(&sheet, &own, true);
    sheet_add_figure_changes(&sheet, &diff);
    arena_release(&sheet.arena);
    arena_release(&diff.arena);
    result_free(result);
    return 0;
}
