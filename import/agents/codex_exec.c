/* The events of `codex exec --json`. They hold no prompt, no model and no text of any edit. */
#include "core/model/totals.h"
#include "import/text/text.h"
#include "import/transcript/events.h"
#include "import/transcript/messages.h"

struct exec_reader {
    struct log *log;
    struct workspace workspace;
    struct transcript *transcript;
    struct buf thread, first_item;
};

static bool is_event(const json_t *record)
{
    struct str type = json_get_str(record, "type");
    return (str_is(type, "thread.started") && json_object_get(record, "thread_id")) ||
           (str_starts_with(type, "item.") && json_is_object(json_object_get(record, "item")));
}

static bool recognises(const json_t *record)
{
    return any_event(record, is_event);
}

static void finish_thread(struct exec_reader *reader)
{
    if (!reader->transcript)
        return;
    /* A log that lacks its first line is known by its first item. */
    buf_add(&reader->thread, buf_str(&reader->first_item));
    transcript_finish(reader->transcript, buf_str(&reader->thread));
    workspace_release(&reader->workspace);
    reader->transcript = NULL;
    buf_clear(&reader->thread);
    buf_clear(&reader->first_item);
}

static void add_call(struct transcript *transcript, const json_t *item, const char *id)
{
    static const char *const kept[] = {"command", "changes", "query", "prompt"};
    const char *tool = json_get_string(item, "tool");
    json_t *arguments = json_incref(json_object_get(item, "arguments"));
    if (!arguments) {
        arguments = json_object();
        for (size_t i = 0; i < COUNT_OF(kept); i++)
            if (json_object_get(item, kept[i]))
                json_object_set(arguments, kept[i], json_object_get(item, kept[i]));
    }
    transcript_add_call(transcript, id, tool ? tool : json_get_string(item, "type"), arguments);
    json_decref(arguments);
}

static void read_call(struct transcript *transcript, const json_t *item, bool completed)
{
    const char *id = json_get_string(item, "id");
    const struct asked_call *asked = transcript_call(transcript, id);
    if (!asked || asked->action.outcome.ending != ENDED_UNSEEN)
        add_call(transcript, item, id);
    if (!completed)
        return;
    struct buf text = {0};
    struct str status = json_get_str(item, "status");
    bool failed = status.data && !str_is(status, "completed");
    struct answer answer = {id, json_get_str(item, "aggregated_output"), .is_whole_output = true};
    answer.flag =
        failed || fabs(json_get_number(item, "exit_code")) > 0 ? LOG_SAYS_FAILED : LOG_SAYS_OK;
    if (!answer.text.data)
        answer.text =
            failed
                ? json_get_str(json_object_get(item, "error"), "message")
                : content_text(&text, json_object_get(json_object_get(item, "result"), "content"));
    transcript_add_answer(transcript, answer);
    buf_release(&text);
}

static void read_todo_list(struct transcript *transcript, const json_t *item)
{
    struct buf text = {0};
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(item, "items"), index, entry)
        buf_printf(&text, "[%c] %.*s\n", json_get_flag(entry, "completed") ? 'x' : ' ',
                   STR_ARG(json_get_str(entry, "text")));
    transcript_add_note(transcript, buf_str(&text));
    buf_release(&text);
}

static void read_item(struct transcript *transcript, const json_t *item, bool completed)
{
    struct str type = json_get_str(item, "type");
    if (!type.data)
        type = json_get_str(item, "item_type");
    if (json_object_get(item, "status") || str_is(type, "web_search"))
        read_call(transcript, item, completed);
    else if (!completed)
        return;
    else if (str_is(type, "todo_list"))
        read_todo_list(transcript, item);
    else if (str_is(type, "error"))
        transcript_add_note(transcript, json_get_str(item, "message"));
    else
        transcript_add_reply(transcript, str_is(type, "reasoning") ? BLOCK_REASONING : BLOCK_TEXT,
                             json_get_str(item, "text"));
}

static void read_event(struct transcript *transcript, const json_t *event, struct str type)
{
    struct run *run = transcript->run;
    int64_t tokens_in = UNKNOWN, tokens_out = UNKNOWN;
    if (str_starts_with(type, "item.")) {
        read_item(transcript, json_object_get(event, "item"), str_is(type, "item.completed"));
    } else if (str_is(type, "error")) {
        transcript_add_note(transcript, json_get_str(event, "message"));
    } else if (str_starts_with(type, "turn.")) {
        struct str error = json_get_str(json_object_get(event, "error"), "message");
        read_usage(json_object_get(event, "usage"), &tokens_in, &tokens_out);
        add_count(&run->summary.tokens_in, tokens_in);
        add_count(&run->summary.tokens_out, tokens_out);
        run->summary.outcome =
            str_is(type, "turn.started") ? NULL : run_name(run, text_after(type, "."));
        run->summary.logged.error = decisive_line(run, error);
        transcript->replying = false;
    }
}

static void read_events(struct log *log)
{
    struct exec_reader reader = {.log = log};
    struct events events = {.log = log};
    for (const json_t *event; (event = next_event(&events));) {
        struct str type = json_get_str(event, "type"), thread = json_get_str(event, "thread_id");
        if (str_is(type, "thread.started") && !str_equal(thread, buf_str(&reader.thread))) {
            finish_thread(&reader);
            buf_add(&reader.thread, thread);
        }
        if (!reader.transcript && !is_event(event))
            continue;
        if (!reader.transcript)
            reader.transcript = transcript_new(log, &reader.workspace);
        if (!reader.first_item.len && !reader.thread.len)
            json_append(&reader.first_item, event);
        read_event(reader.transcript, event, type);
    }
    finish_thread(&reader);
    buf_release(&reader.thread);
    buf_release(&reader.first_item);
}

const struct format codex_exec_format = {
    .name = "codex-exec",
    .recognises_record = recognises,
    .read = read_events,
};
