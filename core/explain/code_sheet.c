#include "core/explain/code_sheet.h"

#include "core/base/units.h"

enum { LABEL_WIDTH = 15, SOURCE_COLUMN = 10, LONGEST_NAME = 100 };

const struct code_blocks *code_in_form(const struct kernel_code *kernel, enum code_form form)
{
    return form == FORM_PTX ? &kernel->ptx : &kernel->sass;
}

static void start_row(struct sheet *sheet, const char *label)
{
    sheet_line(sheet);
    sheet_add(sheet, TONE_FAINT, "%s", label);
    sheet_tab(sheet, LABEL_WIDTH);
}

static void add_resources(struct sheet *sheet, const struct kernel_code *kernel)
{
    start_row(sheet, "resources");
    sheet_add(sheet, TONE_PLAIN, "%s registers, %s of static shared memory, ",
              format_count(kernel->registers).text, format_bytes(kernel->shared_bytes).text);
    if (kernel->local_bytes <= 0)
        sheet_add(sheet, TONE_PLAIN, "no spills");
    else if (kernel->spill_bytes < 0)
        sheet_add(sheet, TONE_WARNING, "%s local, for spills or arrays",
                  format_bytes(kernel->local_bytes).text);
    else
        sheet_add(sheet, TONE_WARNING, "%s local, %s of spill stores",
                  format_bytes(kernel->local_bytes).text, format_bytes(kernel->spill_bytes).text);
}

/* A row for each kind that has widths, and one for the rest. */
static void add_mix(struct sheet *sheet, const struct kernel_code *kernel)
{
    VEC_EACH (entry, &kernel->mix) {
        if (!has_width(entry->kind))
            continue;
        if (entry == kernel->mix.items || entry[-1].kind != entry->kind)
            start_row(sheet, arena_printf(&sheet->arena, "%ss", instruction_nouns[entry->kind]));
        else
            sheet_add(sheet, TONE_PLAIN, ", ");
        sheet_add(sheet, TONE_PLAIN, "%s x %lld-bit", format_count(entry->count).text,
                  (long long)entry->bits);
    }
    start_row(sheet, "instructions");
    sheet_add(sheet, TONE_PLAIN, "%s", format_count(kernel->instructions).text);
    const char *joint = ", with ";
    VEC_EACH (entry, &kernel->mix) {
        if (has_width(entry->kind))
            continue;
        sheet_add(sheet, TONE_PLAIN, "%s%s %s%s", joint, format_count(entry->count).text,
                  instruction_nouns[entry->kind], plural(entry->count));
        joint = ", ";
    }
}

void sheet_add_place(struct sheet *sheet, const struct source_place *place, int column)
{
    struct buf name = {0};
    source_place_append(&name, place);
    sheet_add(sheet, TONE_NAME, "%s", name.data);
    sheet_tab(sheet, column);
    struct str source = str_of(place->source);
    bool is_python = str_ends_with(str_of(place->file), ".py") || str_contains(source, "tl.");
    sheet_add_code(sheet, is_python ? LANGUAGE_PYTHON : LANGUAGE_CPP, place->source);
    buf_release(&name);
}

/* The hot lines of the kernel's launch, or NULL. */
static const struct counters *counters_of(const struct kernel_code *kernel,
                                          const struct replay_result *replay)
{
    if (!replay || !replay->launches)
        return NULL;
    struct str name = kernel_short_name(str_of(kernel->name));
    VEC_EACH (launch, replay->launches)
        if (str_equal(kernel_short_name(str_of(launch->name)), name))
            return launch->counters;
    return NULL;
}

static void add_source_line(struct sheet *sheet, const struct source_place *place,
                            const struct counters *counters)
{
    sheet_line(sheet);
    if (place->line < 0) {
        sheet_add(sheet, TONE_FAINT, "no line of its own");
        return;
    }
    sheet_add_place(sheet, place, SOURCE_COLUMN);
    if (!counters)
        return;
    VEC_EACH (hot, &counters->hot_lines)
        if (source_place_equal(&hot->place, place))
            sheet_add(sheet, TONE_BAD, "  ◂ %.0f%% hot", 100 * hot->share);
}

static void add_instructions(struct sheet *sheet, const struct code_blocks *blocks,
                             const struct counters *counters)
{
    sheet_line(sheet);
    VEC_EACH (block, blocks) {
        if (block->place.line >= 0 || block != blocks->items)
            add_source_line(sheet, &block->place, counters);
        VEC_EACH (instruction, &block->instructions) {
            sheet_line(sheet);
            if (instruction->address >= 0)
                sheet_add(sheet, TONE_FAINT, "    %04llx", (long long)instruction->address);
            sheet_tab(sheet, SOURCE_COLUMN + (is_label(instruction) ? 0 : 2));
            sheet_add_code(sheet, LANGUAGE_ASSEMBLY, instruction->text);
        }
    }
}

void sheet_add_machine_code(struct sheet *sheet, const struct machine_code *code,
                            enum code_form form, const struct replay_result *replay)
{
    VEC_EACH (note, &code->notes) {
        sheet_line(sheet);
        sheet_add(sheet, TONE_WARNING, "%s", *note);
    }
    VEC_EACH (kernel, &code->kernels) {
        struct str name = kernel_short_name(str_of(kernel->name));
        sheet_heading(sheet, "%.*s", STR_ARG(str_slice(name, 0, LONGEST_NAME)));
        sheet_add(sheet, TONE_FAINT, "  %s for %.*s", form == FORM_PTX ? "PTX" : "SASS",
                  STR_ARG(str_of(code->arch)));
        if (kernel->sass.len) {
            add_resources(sheet, kernel);
            add_mix(sheet, kernel);
        }
        add_instructions(sheet, code_in_form(kernel, form), counters_of(kernel, replay));
    }
}

const char *why_no_machine_code(const struct replay_result *result)
{
    const struct machine_code *code = result->machine_code;
    if (result->reason && result->cause != CAUSE_NOTHING_TO_COMPILE)
        return arena_printf(result->arena, "%s: %s", verdict_names[result->verdict],
                            result->reason);
    return code && code->notes.len ? code->notes.items[0]
                                   : "it builds no CUDA or Triton kernel of its own";
}
