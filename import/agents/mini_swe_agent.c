/* mini-swe-agent's trajectory: a chat list whose replies each hold one bash listing. */
#include "import/transcript/messages.h"

static bool recognises(const json_t *record)
{
    /* `trajectory_format` is written last, so a file that is cut off lacks it. */
    return str_starts_with(json_get_str(record, "trajectory_format"), "mini-swe-agent") ||
           json_object_get(json_object_get(record, "info"), "mini_version");
}

static void read_trajectory(struct log *log, const json_t *root)
{
    const json_t *info = json_object_get(root, "info"), *config = json_object_get(info, "config");
    const json_t *messages = json_object_get(root, "messages");
    struct workspace workspace = {0};
    struct transcript *transcript = transcript_new(log, &workspace);
    struct buf identity = {0};
    transcript->run->summary.outcome = run_name(transcript->run, json_get_str(info, "exit_status"));
    transcript_set_problem(transcript, json_get_str(root, "instance_id"));
    transcript_set_model(transcript, json_get_str(json_object_get(config, "model"), "model_name"));
    transcript_set_folder(transcript, json_get_str(json_object_get(config, "environment"), "cwd"));
    transcript_add_fact(transcript, "version", json_object_get(info, "mini_version"));
    transcript_add_fact(transcript, "cost_usd",
                        json_object_get(json_object_get(info, "model_stats"), "instance_cost"));
    read_message_list(transcript, messages, true);
    buf_puts(&identity, "mini-swe-agent\n");
    identify_message_list(&identity, messages);
    transcript_finish(transcript, buf_str(&identity));
    workspace_release(&workspace);
    buf_release(&identity);
}

static void read_trajectories(struct log *log)
{
    for (json_t *record; (record = log_next_record(log));) {
        if (json_array_size(json_object_get(record, "messages")))
            read_trajectory(log, record);
        else
            log_warn(log, "no messages in this record; skipped");
    }
}

const struct format mini_swe_agent_format = {
    .name = "mini-swe-agent",
    .recognises_record = recognises,
    .reads_cut_records = true,
    .read = read_trajectories,
};
