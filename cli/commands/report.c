/* warpback report: how many of the logs' claims hold. */
#include <stdio.h>
#include <string.h>

#include "cli/report/report.h"
#include "cli/selection.h"
#include "cli/stats/groups.h"
#include "core/system/files.h"

static json_t *entry_record(const struct audit_entry *entry)
{
    json_t *record = json_object();
    json_put_string(record, "address", entry->address);
    json_put_string(record, "problem", entry->run->problem);
    json_put_string(record, "model", entry->run->model);
    json_put_string(record, "agreement", agreement_names[entry->agreement]);
    json_put_string(record, "logged_verdict", verdict_names[entry->logged]);
    json_put_string(record, "verdict", verdict_names[entry->replayed]);
    json_put_string(record, "strict_verdict", verdict_names[entry->strict]);
    json_put_string(record, "cause", entry->cause);
    json_put_string(record, "detail", entry->detail);
    json_put_number(record, "logged_us", entry->logged_us);
    json_put_number(record, "time_us", entry->time_us);
    json_put_number(record, "logged_speedup", entry->logged_speedup);
    json_put_number(record, "speedup", entry->speedup);
    json_put_string(record, "profile", entry->profile);
    json_put_string(record, "gpu", entry->gpu);
    return record;
}

static json_t *rates_record(struct listing *listing, const struct audit *audit,
                            const struct audit_group *group, double p)
{
    json_t *record = group_record(&audit->options.by, &group->group);
    json_put_count(record, "kernels", group->kernels);
    json_put_count(record, "judged", group->after.judged);
    json_put_number(record, "p", p);
    json_put_number(record, "logged_pass_rate", pass_rate(&group->before));
    json_put_number(record, "pass_rate", pass_rate(&group->after));
    json_put_number(record, "logged_fast_p", fast_p(&group->before, p));
    json_put_number(record, "fast_p", fast_p(&group->after, p));
    json_put_number(record, "logged_median_speedup", median_speedup(&group->before));
    json_put_number(record, "median_speedup", median_speedup(&group->after));
    json_put_string(record, "logged_caveat", rates_caveat(&group->before, &listing->arena));
    json_put_string(record, "caveat", rates_caveat(&group->after, &listing->arena));
    return record;
}

static void print_records(struct listing *listing, const struct audit *audit, bool of_groups)
{
    if (of_groups) {
        VEC_EACH (group, &audit->groups)
            VEC_EACH (p, &audit->options.thresholds)
                listing_record(listing, rates_record(listing, audit, group, *p));
    } else {
        VEC_EACH (entry, &audit->entries)
            listing_record(listing, entry_record(entry));
    }
}

static void print_title(struct output *out, const char *title)
{
    output_newline(out);
    output_str(out, STYLE_HEADING, str_of(title));
    output_newline(out);
}

static void print_table(const struct invocation *invocation, const struct audit *audit,
                        enum report_table table)
{
    struct listing listing;
    if (!listing_init(&listing, invocation, NULL))
        return;
    report_fill(&listing, audit, table);
    if (listing.cells.len && !listing.markup)
        print_title(&listing.out, report_titles[table]);
    listing_finish(&listing);
}

static void print_text(const struct invocation *invocation, struct output *out,
                       const struct audit *audit)
{
    struct buf words = {0};
    report_headline(&words, audit);
    output_text(out, 0, STYLE_PLAIN, buf_str(&words));
    buf_clear(&words);
    report_conditions(&words, audit);
    if (words.len)
        output_text(out, 0, STYLE_FAINT, buf_str(&words));
    buf_release(&words);
    for (enum report_table table = 0; table < TABLE_KERNELS; table++)
        print_table(invocation, audit, table);
    if (audit_axis(audit).points) {
        print_title(out, "Speedups");
        report_print_plot(out, audit);
    }
    if (!flag_given(invocation, "summary"))
        print_table(invocation, audit, TABLE_KERNELS);
}

static enum exit_status write_page(const struct invocation *invocation, const struct audit *audit)
{
    const char *path = flag_value(invocation, "html");
    struct buf page = {0}, filter = {0};
    struct error error;
    enum exit_status status = EXIT_OK;
    VEC_EACH (word, &invocation->args)
        buf_printf(&filter, "%s%s", filter.len ? " " : "", *word);
    report_html(&page, audit, buf_cstr(&filter));
    if (strcmp(path, "-") == 0)
        fputs(page.data, stdout);
    else if (store_owns_file(invocation->store, path))
        status = complain("--html: '%s' is the database; name another file", path);
    else if (!file_write_through(path, buf_str(&page), &error))
        status = complain("%s", error.message);
    buf_release(&page);
    buf_release(&filter);
    return status;
}

static enum exit_status present(struct invocation *invocation, struct listing *listing,
                                const struct audit *audit)
{
    struct error error;
    if (!store_check(invocation->store, &error))
        return complain("%s", error.message);
    if (audit->entries.len &&
        (size_t)audit->agreements[AGREEMENT_NOT_REPLAYED] == audit->entries.len)
        complain("none has been replayed yet; 'warpback replay --all' does that");
    if (flag_given(invocation, "html"))
        return write_page(invocation, audit);
    if (listing->markup)
        print_table(invocation, audit, TABLE_RATES);
    else if (listing->format == LISTING_TABLE)
        print_text(invocation, &listing->out, audit);
    else
        print_records(listing, audit, flag_given(invocation, "summary"));
    return EXIT_OK;
}

static enum exit_status report(struct invocation *invocation)
{
    struct audit_options options = {.every_version = flag_given(invocation, "every-version"),
                                    .thresholds = default_thresholds};
    struct listing listing = {0};
    struct chosen_runs chosen = {0};
    struct audit audit = {0};
    enum exit_status status =
        read_group_flags(invocation, &audit.arena, &options.by, &options.thresholds) &&
                listing_init(&listing, invocation, NULL)
            ? choose_runs(invocation, 0, &chosen)
            : EXIT_TROUBLE;
    leave_out_kept(&chosen.runs);
    if (status == EXIT_OK) {
        audit_compute(&audit, invocation->store, &chosen.runs, options);
        status = present(invocation, &listing, &audit);
    }
    audit_release(&audit);
    listing_finish(&listing);
    chosen_runs_release(&chosen);
    return status;
}

static const struct flag flags[] = {
    {"every-version", 0, NULL, "all versions, not only each run's final one"},
    {"summary", 0, NULL, "no row for each kernel; with --json or --csv, the rates"},
    {"html", 0, "FILE", "write one self-contained page; - for stdout"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .arguments = "[FILTER...]",
    .summary = "the audit: logged against replayed verdicts and speedups, with causes",
    .details =
        "It reads the stored results of 'warpback replay', and runs nothing. A kernel that\n"
        "fails --strict counts as failed. The rates are by model, unless --by says otherwise;\n"
        "--markdown and --latex print only their table.\n\n" FILTER_HELP,
    .examples = "warpback report\n"
                "warpback report sweep:nightly --html audit.html\n"
                "warpback report --summary --by level --csv > levels.csv",
    .flags = {flags, group_flags, listing_flags, markup_flags, colour_flags},
    .max_args = ANY_NUMBER,
    .run = report,
};
