#include "gpu/measure/ncu_report.h"

#include <math.h>

#include "core/base/scan.h"
#include "core/lex/csv_row.h"

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"
#define WHILE_ACTIVE ".avg.pct_of_peak_sustained_active"
#define SECTORS(op) "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_" op ".ratio"
#define EXECUTED(op) "smsp__sass_thread_inst_executed_op_" op "_pred_on.sum"
#define STALLED(reason) "smsp__average_warps_issue_stalled_" reason "_per_issue_active.ratio"
#define TENSOR_OPERATIONS "sm__ops_path_tensor_src_"

/* Counters that are one of ncu's metrics. */
static const char *const metrics[FIRST_STALL] = {
    [COUNTER_TIME] = "gpu__time_duration.sum",
    [COUNTER_COMPUTE] = "sm__throughput" OF_PEAK,
    [COUNTER_MEMORY] = "gpu__compute_memory_throughput" OF_PEAK,
    [COUNTER_DRAM] = "gpu__dram_throughput" OF_PEAK,
    [COUNTER_DRAM_GBS] = "dram__bytes.sum.per_second",
    [COUNTER_DRAM_BYTES] = "dram__bytes.sum",
    [COUNTER_FMA] = "sm__pipe_fma_cycles_active" WHILE_ACTIVE,
    [COUNTER_TENSOR] = "sm__pipe_tensor_cycles_active" WHILE_ACTIVE,
    [COUNTER_OCCUPANCY] = "sm__warps_active" WHILE_ACTIVE,
    [COUNTER_POSSIBLE] = "sm__maximum_warps_per_active_cycle_pct",
    [COUNTER_ELIGIBLE] = "smsp__warps_eligible.avg.per_cycle_active",
    [COUNTER_L1_HITS] = "l1tex__t_sector_hit_rate.pct",
    [COUNTER_L2_HITS] = "lts__t_sector_hit_rate.pct",
    [COUNTER_LOAD_SECTORS] = SECTORS("ld"),
    [COUNTER_STORE_SECTORS] = SECTORS("st"),
    [COUNTER_ACTIVE_THREADS] = "smsp__thread_inst_executed_per_inst_executed.ratio",
    [COUNTER_INSTRUCTIONS] = "smsp__inst_executed.sum",
    [COUNTER_THREADS] = "launch__thread_count",
    [COUNTER_BLOCKS] = "launch__grid_size",
    [COUNTER_BLOCK_SIZE] = "launch__block_size",
    [COUNTER_REGISTERS] = "launch__registers_per_thread",
};

/* Metrics that the other counters are worked out from. */
enum part {
    SHARED_STATIC,
    SHARED_DYNAMIC,
    SECTORS_USED,
    SECTORS_IDEAL,
    WAVEFRONTS_USED,
    WAVEFRONTS_IDEAL,
    FMAS_A_CYCLE,
    SM_CLOCK,
    DRAM_BYTES_A_CYCLE,
    DRAM_CLOCK,
    SAMPLES,
    KERNEL_ADDRESS,
    PART_COUNT
};

static const char *const parts[PART_COUNT] = {
    [SHARED_STATIC] = "launch__shared_mem_per_block_static",
    [SHARED_DYNAMIC] = "launch__shared_mem_per_block_dynamic",
    [SECTORS_USED] = "memory_l2_theoretical_sectors_global",
    [SECTORS_IDEAL] = "memory_l2_theoretical_sectors_global_ideal",
    [WAVEFRONTS_USED] = "memory_l1_wavefronts_shared",
    [WAVEFRONTS_IDEAL] = "memory_l1_wavefronts_shared_ideal",
    [FMAS_A_CYCLE] = "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained",
    [SM_CLOCK] = "sm__cycles_elapsed.avg.per_second",
    [DRAM_BYTES_A_CYCLE] = "dram__bytes.sum.peak_sustained",
    [DRAM_CLOCK] = "dram__cycles_elapsed.avg.per_second",
    [SAMPLES] = "smsp__pcsamp_sample_count",
    [KERNEL_ADDRESS] = "launch__function_pcs",
};

/* The operations in each, as NVIDIA's own rooflines count them: half precision comes in pairs. */
static const struct {
    const char *metric;
    double flops;
    bool is_half;
} arithmetic[] = {
    {EXECUTED("fadd"), 1, false}, {EXECUTED("fmul"), 1, false}, {EXECUTED("ffma"), 2, false},
    {EXECUTED("dadd"), 1, false}, {EXECUTED("dmul"), 1, false}, {EXECUTED("dfma"), 2, false},
    {EXECUTED("hadd"), 2, true},  {EXECUTED("hmul"), 2, true},  {EXECUTED("hfma"), 4, true},
};

void ncu_add_report_options(struct strings *command, struct arena *arena)
{
    static const char *const options[] = {
        "--csv",
        "--page=raw",
        "--print-units=base",
        "--print-kernel-base=mangled",
        "--print-metric-instances=details",
    };
    /*
     * Each card has its own stalls and tensor types, and a name that it lacks would be an error.
     * The counters for one sparsity would count operations twice.
     */
    struct buf list = {0};
    buf_puts(&list,
             "--metrics=regex:^(" STALLED(
                 "[a-z_]+") "|" TENSOR_OPERATIONS
                            "((bf|fp|tf|int)[0-9]+_?)+(dst_fp[0-9]+)?\\.sum(\\.peak_sustained)?)$");
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (metrics[i])
            buf_printf(&list, ",%s", metrics[i]);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buf_printf(&list, ",%s", parts[i]);
    for (size_t i = 0; i < COUNT_OF(arithmetic); i++)
        buf_printf(&list, ",%s", arithmetic[i].metric);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        ARENA_PUSH(arena, command, options[i]);
    ARENA_PUSH(arena, command, arena_strdup(arena, list.data));
    buf_release(&list);
}

/* `row` is an object, by the names of the columns. */
static double number_in(const json_t *row, const char *column)
{
    double value = figure_at(json_get_str(row, column)).value;
    return value >= 0 ? value : NAN;
}

static double flops_in(const json_t *row, bool is_half)
{
    double flops = 0;
    for (size_t i = 0; i < COUNT_OF(arithmetic); i++)
        if (arithmetic[i].is_half == is_half)
            flops += arithmetic[i].flops * number_in(row, arithmetic[i].metric);
    return flops;
}

static void read_roofline(json_t *row, struct counters *counters)
{
    double flops = flops_in(row, false), a_cycle = 2 * number_in(row, parts[FMAS_A_CYCLE]);
    double busiest = flops; /* the unit that does most of the work gives the roof */
    const char *column;
    json_t *cell;
    json_object_foreach (row, column, cell) {
        double operations = number_in(row, column);
        if (!str_starts_with(str_of(column), TENSOR_OPERATIONS) ||
            !str_ends_with(str_of(column), ".sum") || !(operations > 0))
            continue;
        flops += operations;
        if (operations > busiest) {
            char *peak = xasprintf("%s.peak_sustained", column);
            a_cycle = number_in(row, peak);
            busiest = operations;
            free(peak);
        }
    }
    counters->values[COUNTER_FLOPS] = flops;
    counters->peak_gflops = a_cycle * number_in(row, parts[SM_CLOCK]) / 1e9;
    counters->peak_gbs =
        number_in(row, parts[DRAM_BYTES_A_CYCLE]) * number_in(row, parts[DRAM_CLOCK]) / 1e9;
}

/* The ideal in percent of what was used; NAN if nothing was. */
static double efficiency(const json_t *row, enum part ideal, enum part used)
{
    double share = number_in(row, parts[ideal]) / number_in(row, parts[used]);
    return isfinite(share) ? 100 * fmin(share, 1) : NAN;
}

static struct counters read_figures(json_t *row)
{
    struct counters counters = counters_unknown();
    double *values = counters.values;
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (metrics[i])
            values[i] = number_in(row, metrics[i]);
#define X(name, field, label) values[STALL_##name] = number_in(row, STALLED(field));
    STALLS(X)
#undef X
    values[COUNTER_TIME] /= 1e3;
    values[COUNTER_DRAM_GBS] /= 1e9;
    values[COUNTER_SHARED] =
        number_in(row, parts[SHARED_STATIC]) + number_in(row, parts[SHARED_DYNAMIC]);
    values[COUNTER_COALESCING] = efficiency(row, SECTORS_IDEAL, SECTORS_USED);
    values[COUNTER_CONFLICTS] = number_in(row, parts[WAVEFRONTS_USED]) == 0
                                    ? 0
                                    : 100 - efficiency(row, WAVEFRONTS_IDEAL, WAVEFRONTS_USED);
    for (int i = COUNTER_LOAD_SECTORS; i <= COUNTER_STORE_SECTORS; i++)
        values[i] = values[i] > 0 ? values[i] : NAN; /* there was no such request */
    read_roofline(row, &counters);
    return counters;
}

/* The cell is a terminated string, so strtod stops within it. Addresses are decimal or hex. */
static double address_at(struct str text)
{
    return str_starts_with(str_trim(text), "0x") ? strtod(text.data, NULL) : figure_at(text).value;
}

/* "TOTAL (ADDRESS: COUNT; ADDRESS: COUNT)" */
static void read_samples(const json_t *row, struct ncu_launch *launch, struct arena *arena)
{
    double start = address_at(text_after(json_get_str(row, parts[KERNEL_ADDRESS]), ":"));
    for (struct str rest = text_after(json_get_str(row, parts[SAMPLES]), "("); rest.data;
         rest = text_after(rest, ";")) {
        struct str pair = text_before(rest, ";");
        double offset = address_at(pair) - start, count = figure_at(text_after(pair, ":")).value;
        if (count > 0)
            ARENA_PUSH(
                arena, &launch->samples,
                (struct pc_samples){offset >= 0 && offset < 0x1p31 ? (int64_t)offset : -1, count});
    }
}

/* "(32, 8, 1)" */
static struct counts read_sizes(struct str cell, struct arena *arena)
{
    struct counts sizes = {0};
    for (cell = text_after(cell, "("); cell.data && sizes.len < 3; cell = text_after(cell, ", "))
        ARENA_PUSH(arena, &sizes, count_at(cell));
    return sizes;
}

static json_t *by_column(const json_t *columns, const json_t *cells)
{
    json_t *row = json_object();
    for (size_t i = 0; i < MIN(json_array_size(columns), json_array_size(cells)); i++)
        json_object_set(row, json_string_value(json_array_get(columns, i)),
                        json_array_get(cells, i));
    return row;
}

/* The table follows ncu's messages. Its second row has the units, and so no time. */
struct ncu_launches ncu_read_report(struct str report, struct arena *arena)
{
    struct ncu_launches launches = {0};
    json_t *columns = NULL;
    for (struct str line; str_next_line(&report, &line);) {
        if (!str_starts_with(line, columns ? "\"" : "\"ID\","))
            continue;
        json_t *cells = csv_read_row(line, ',').cells, *row = by_column(columns, cells);
        struct ncu_launch launch = {arena_copy(arena, json_get_str(row, "Kernel Name")).data,
                                    read_sizes(json_get_str(row, "Grid Size"), arena),
                                    read_sizes(json_get_str(row, "Block Size"), arena),
                                    .counters = read_figures(row),
                                    .half_flops = flops_in(row, true)};
        read_samples(row, &launch, arena);
        if (launch.symbol && launch.counters.values[COUNTER_TIME] > 0)
            ARENA_PUSH(arena, &launches, launch);
        columns = columns ? columns : json_incref(cells);
        json_decref(cells);
        json_decref(row);
    }
    json_decref(columns);
    return launches;
}
