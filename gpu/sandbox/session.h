/*
 * One sandboxed fork of the worker, with its scratch folder and its limits. It answers requests,
 * one line of JSON each, until it ends. Whatever it sends may come from a log's code.
 */
#ifndef GPU_SANDBOX_SESSION_H
#define GPU_SANDBOX_SESSION_H

#include "gpu/sandbox/worker.h"

enum ending {
    ENDING_NONE,
    ENDING_EXITED,
    ENDING_CRASHED,
    ENDING_KILLED, /* by a scheduler, the system or a user, or with the worker */
    ENDING_TIMEOUT,
    ENDING_MEMORY,
    ENDING_MISBEHAVED, /* endless output, too many processes, or nonsense on its channel */
    ENDING_CANCELLED,
};

struct session;

struct session_spec {
    const char *gpu;           /* its CUDA_VISIBLE_DEVICES; NULL for none */
    const char *also_writable; /* a folder beside its scratch, or NULL */
    const char *also_readable; /* a folder with its task's data, or NULL */
    struct strings includes;   /* folders of headers: it may read them, and they are its CPATH */
    bool runs_build_step;      /* it becomes `warpback build-step`, and is no Python any more */
    bool traced;
    bool sandbox_optional;
    double limit_s; /* of time spent waiting for it; time in on_event does not count */
    int64_t memory_limit;
    const atomic_bool *cancel;
    /* A message that is no answer. It may call session_send. */
    void (*on_event)(void *context, struct session *session, const json_t *event);
    /* Called now and then while we wait. True, with the reason, ends it as a timeout. Or NULL. */
    bool (*is_overdue)(void *context, struct error *why);
    void *context;
};

struct session *session_start(struct worker *worker, const struct session_spec *spec,
                              struct error *error);
/* Kills all that it started, and waits for that. on_event may call it. */
void session_stop(struct session *session);
/* The same, but unless it has children the worker does the waiting, and holds `lock` meanwhile. */
void session_stop_holding(struct session *session, int lock);
/* Stops it and removes its scratch folder. */
void session_free(struct session *session);

/* These take over `message`. The answer is new, or NULL if the session has ended. */
void session_send(struct session *session, json_t *message);
json_t *session_receive(struct session *session);
json_t *session_call(struct session *session, json_t *message);
void session_send_with_file(struct session *session, json_t *message, int fd);
/* The last descriptor that it has sent, which stays the session's; or -1. */
int session_received_file(const struct session *session);

/* The time that it has been waited for so far no longer counts against its limit. */
void session_renew_limit(struct session *session);

enum ending session_ending(const struct session *session);
/* As in "crashed with signal 11 (Segmentation fault)". */
const char *session_ending_text(const struct session *session);
/* The start and the end of what it has printed. */
void session_output(struct session *session, struct buf *out);
const char *session_scratch(const struct session *session);

#endif
