/* The rollout files that Codex CLI keeps of its sessions. */
#include "core/model/totals.h"
#include "import/text/text.h"
#include "import/transcript/events.h"
#include "import/transcript/messages.h"

struct token_counts {
    int64_t in, out;
};

#define NO_TOKENS ((struct token_counts){UNKNOWN, UNKNOWN})

struct rollout_reader {
    struct log *log;
    struct workspace workspace;
    struct transcript *transcript;
    json_t *meta;                  /* the file's own session_meta */
    struct buf identity;           /* the session's id, or else its first record */
    bool in_parent_copy;           /* a fork opens with its parent's events */
    struct token_counts total;     /* the running total, which a fork inherits */
    struct token_counts unclaimed; /* counted before the items of their turn were written */
    struct buf last_input;
};

static bool is_event(const json_t *record)
{
    static const char *const types[] = {"session_meta", "response_item", "event_msg",
                                        "turn_context", NULL};
    return str_is_any(json_get_str(record, "type"), types) &&
           json_is_object(json_object_get(record, "payload"));
}

static bool recognises(const json_t *record)
{
    return any_event(record, is_event);
}

static struct str parent_of(const json_t *meta)
{
    const json_t *subagent = json_object_get(json_object_get(meta, "source"), "subagent");
    struct str parent = json_get_str(meta, "parent_thread_id");
    if (!parent.len)
        parent = json_get_str(json_object_get(subagent, "thread_spawn"), "parent_thread_id");
    return parent.len ? parent : json_get_str(meta, "forked_from_id");
}

static void open_transcript(struct rollout_reader *reader)
{
    struct transcript *transcript = transcript_new(reader->log, &reader->workspace);
    struct str parent = parent_of(reader->meta);
    if (parent.len)
        transcript->run->summary.parent_id =
            run_id_for(transcript->run,
                       str_of(arena_printf(&transcript->run->arena, "codex %s", parent.data)));
    transcript_set_folder(transcript, json_get_str(reader->meta, "cwd"));
    transcript_add_fact(transcript, "version", json_object_get(reader->meta, "cli_version"));
    reader->transcript = transcript;
    reader->unclaimed = NO_TOKENS;
}

static void claim_tokens(struct rollout_reader *reader, bool at_end)
{
    struct turn *turn = reader->transcript->turn;
    if (!turn || (turn->tokens_in != UNKNOWN && !at_end))
        return;
    add_count(&turn->tokens_in, reader->unclaimed.in);
    add_count(&turn->tokens_out, reader->unclaimed.out);
    reader->unclaimed = NO_TOKENS;
}

static void finish_session(struct rollout_reader *reader)
{
    if (reader->transcript) {
        claim_tokens(reader, true);
        transcript_finish(reader->transcript, buf_str(&reader->identity));
    }
    workspace_release(&reader->workspace);
    json_decref(reader->meta);
    buf_release(&reader->identity);
    buf_release(&reader->last_input);
    *reader = (struct rollout_reader){.log = reader->log, .total = NO_TOKENS};
}

static void read_meta(struct rollout_reader *reader, json_t *meta)
{
    struct str id = json_get_str(meta, "id");
    if (reader->meta && str_equal(id, json_get_str(reader->meta, "id")))
        return;
    if (reader->transcript && !reader->transcript->calls.len && parent_of(reader->meta).len &&
        (reader->in_parent_copy || str_equal(id, parent_of(reader->meta)) ||
         json_member_is(reader->meta, "forked_from_id", id.data ? id.data : ""))) {
        reader->in_parent_copy = true;
        return;
    }
    finish_session(reader);
    reader->meta = json_incref(meta);
    buf_printf(&reader->identity, "codex %.*s", STR_ARG(id));
    open_transcript(reader);
}

/* A fork opens with a copy of its parent's events, which shows only when it gets its own task. */
static void drop_parent_copy(struct rollout_reader *reader)
{
    struct transcript *copy = reader->transcript;
    if (reader->in_parent_copy && !copy->calls.len) {
        workspace_release(&reader->workspace);
        open_transcript(reader);
        transcript_set_folder(reader->transcript, buf_str(&copy->shell.folder));
        transcript_set_model(reader->transcript, str_of(copy->run->summary.model));
        transcript_discard(copy);
    }
    reader->in_parent_copy = false;
}

static void count_tokens(struct rollout_reader *reader, const json_t *info)
{
    struct token_counts total = NO_TOKENS, step = NO_TOKENS, before = reader->total;
    read_usage(json_object_get(info, "total_token_usage"), &total.in, &total.out);
    read_usage(json_object_get(info, "last_token_usage"), &step.in, &step.out);
    if (total.in == UNKNOWN || (total.in == before.in && total.out == before.out))
        return;
    bool inherited = before.in == UNKNOWN && parent_of(reader->meta).len;
    if (!inherited && total.in >= before.in && total.out >= before.out)
        step = (struct token_counts){total.in - MAX(before.in, 0), total.out - MAX(before.out, 0)};
    reader->total = total;
    add_count(&reader->unclaimed.in, step.in);
    add_count(&reader->unclaimed.out, step.out);
}

/* A script's patches have ids of their own, and belong to the latest call. */
static void read_patch_event(struct transcript *transcript, const json_t *event)
{
    struct asked_call *asked = transcript_call(transcript, json_get_string(event, "call_id"));
    if ((asked && asked->action.outcome.ending != ENDED_UNSEEN) || !transcript->calls.len)
        return;
    if (!asked)
        asked = &transcript->calls.items[transcript->calls.len - 1];
    asked->action.patched = true;
    if (json_get_flag(event, "success"))
        action_apply_changes(&asked->action, json_object_get(event, "changes"));
}

/* Codex writes each user message twice, as an item and as an event, in either order. */
static void read_user_text(struct rollout_reader *reader, struct str text)
{
    if (!str_equal(text, buf_str(&reader->last_input)))
        transcript_add_input(reader->transcript, text);
    buf_clear(&reader->last_input);
    buf_add(&reader->last_input, text);
}

static void read_event(struct rollout_reader *reader, const json_t *event)
{
    struct run *run = reader->transcript->run;
    struct str type = json_get_str(event, "type");
    if (str_is(type, "token_count")) {
        count_tokens(reader, json_object_get(event, "info"));
    } else if (str_is(type, "patch_apply_end")) {
        read_patch_event(reader->transcript, event);
    } else if (str_is(type, "user_message")) {
        read_user_text(reader, json_get_str(event, "message"));
    } else if (str_is(type, "error")) {
        transcript_add_note(reader->transcript, json_get_str(event, "message"));
    } else if (str_is(type, "task_started")) {
        run->summary.outcome = NULL;
        reader->transcript->replying = false;
    } else if (str_is(type, "task_complete") || str_is(type, "turn_aborted")) {
        run->summary.outcome = run_name(run, type);
    }
}

static bool is_injected(struct str text)
{
    struct str tag = text_before(text_before(text, "\n"), ">");
    return str_starts_with(text, "# AGENTS.md") ||
           (str_starts_with(tag, "<") &&
            (str_contains(tag, "_") || str_contains(tag, "instructions")));
}

static void read_item(struct rollout_reader *reader, const json_t *item)
{
    struct buf buffer = {0};
    if (json_member_is(item, "role", "assistant")) {
        read_assistant_message(reader->transcript, item);
    } else if (!read_response_item(reader->transcript, item) && json_object_get(item, "content")) {
        struct str text = content_text(&buffer, json_object_get(item, "content"));
        if (is_injected(text) || json_member_is(item, "role", "developer"))
            transcript_add_context(reader->transcript, text);
        else
            read_user_text(reader, text);
    }
    if (reader->transcript->replying)
        buf_clear(&reader->last_input);
    buf_release(&buffer);
}

static void read_record(struct rollout_reader *reader, const json_t *record)
{
    struct str type = json_get_str(record, "type");
    json_t *payload = json_object_get(record, "payload");
    if (str_is(type, "session_meta"))
        read_meta(reader, payload);
    if (!reader->transcript && !is_event(record))
        return;
    if (!reader->transcript) {
        json_append(&reader->identity, record);
        open_transcript(reader);
    }
    if (str_starts_with(type, "inter_agent_communication"))
        drop_parent_copy(reader);
    struct transcript *transcript = reader->transcript;
    transcript_set_time(transcript, json_object_get(record, "timestamp"));
    if (str_is(type, "response_item")) {
        read_item(reader, payload);
    } else if (str_is(type, "event_msg")) {
        read_event(reader, payload);
    } else if (str_is(type, "turn_context")) {
        if (reader->in_parent_copy)
            transcript->run->summary.model = NULL;
        transcript_set_model(transcript, json_get_str(payload, "model"));
        transcript_set_folder(transcript, json_get_str(payload, "cwd"));
        transcript_add_fact(transcript, "effort", json_object_get(payload, "effort"));
    } else if (str_is(type, "compacted")) {
        transcript_add_note(transcript, str_of("The context was compacted here."));
        transcript_add_context(transcript, json_get_str(payload, "message"));
    } else if (str_is(type, "inter_agent_communication")) {
        transcript_add_input(transcript, json_get_str(payload, "content"));
    }
    claim_tokens(reader, false);
}

static void read_rollout(struct log *log)
{
    struct rollout_reader reader = {.log = log, .total = NO_TOKENS};
    struct events events = {.log = log};
    for (const json_t *record; (record = next_event(&events));)
        read_record(&reader, record);
    finish_session(&reader);
}

const struct format codex_rollout_format = {
    .name = "codex-rollout",
    .recognises_record = recognises,
    .read = read_rollout,
};
