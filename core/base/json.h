/* jansson with warpback's conventions: unknown is null, and any bytes make a valid string. */
#ifndef CORE_BASE_JSON_H
#define CORE_BASE_JSON_H

#include <jansson.h>
#include <stdint.h>

#include "core/base/buf.h"

/* New references: null for absent text, a number that is not finite, or a negative count. */
json_t *json_of_str(struct str text);
json_t *json_of_string(const char *text);
json_t *json_of_number(double value);
json_t *json_of_count(int64_t count);

void json_put_str(json_t *object, const char *key, struct str text);
void json_put_string(json_t *object, const char *key, const char *text);
void json_put_number(json_t *object, const char *key, double value);
void json_put_count(json_t *object, const char *key, int64_t count);

/*
 * Members, borrowed. One that is missing or of another type is absent, NULL, NAN, -1 or false.
 * A number or a flag may be written as text, as "15.3" or "True".
 */
struct str json_get_str(const json_t *object, const char *key);
const char *json_get_string(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);
int64_t json_get_count(const json_t *object, const char *key);
bool json_get_flag(const json_t *object, const char *key);
bool json_has_flag(const json_t *object, const char *key);
bool json_member_is(const json_t *object, const char *key, const char *text);
struct str json_as_str(const json_t *value);
double json_as_number(const json_t *value);
int64_t json_as_count(const json_t *value);

/* Such as "None" or "N/A", which writers put where they have no value. */
bool text_means_nothing(struct str text);

struct number_watch {
    void (*on_text)(void *context, const char *key, struct str text);
    void *context;
};

/* On this thread, until NULL: tells of each member that is read as a number but holds other text.
 */
void json_watch_numbers(struct number_watch *watch);

/* Appends the value as one line of ASCII, without a newline: safe on a terminal too. */
void json_append(struct buf *out, const json_t *value);

#endif
