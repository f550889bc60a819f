/* The messages of the model APIs, which most agents log as they are. */
#ifndef IMPORT_TRANSCRIPT_MESSAGES_H
#define IMPORT_TRANSCRIPT_MESSAGES_H

#include "import/transcript/transcript.h"

enum speaker { SPEAKER_UNKNOWN, SPEAKER_SYSTEM, SPEAKER_USER, SPEAKER_MODEL, SPEAKER_TOOL };

/* From a role, in any case and under any of its usual names. */
enum speaker speaker_named(struct str role);
/* The same for a message that is being read: an unknown role is reported. */
enum speaker read_speaker(struct transcript *transcript, struct str role);

/* A string, or the text of a list of parts, with a placeholder for each image. May use `out`. */
struct str content_text(struct buf *out, const json_t *content);

/* Any API's names for the token counts. Cached input counts as input; all zeros are unknown. */
void read_usage(const json_t *usage, int64_t *tokens_in, int64_t *tokens_out);

/* An assistant message's reasoning, text and calls, in the Chat or the Anthropic shape. */
void read_assistant_message(struct transcript *transcript, const json_t *message);
/* Answers the calls for which `content` holds Anthropic results. False if it holds none. */
bool read_tool_results(struct transcript *transcript, const json_t *content, const json_t *details);
/* A Responses item that is no message. False if it is none of those. */
bool read_response_item(struct transcript *transcript, const json_t *item);

/* A list in any of those shapes. With `fenced_actions`, a reply's bash listing is a call. */
void read_message_list(struct transcript *transcript, const json_t *list, bool fenced_actions);
/* Appends the list's start, which identifies the run and stays the same as the list grows. */
void identify_message_list(struct buf *identity, const json_t *list);

#endif
