#include "cli/help/suggest.h"

#include <ctype.h>
#include <string.h>

#include "core/base/scan.h"

enum { LONGEST_WORD = 24, FAR = 100 };

/* Letters to add, drop, change or swap. */
static int edit_distance(struct str a, struct str b)
{
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    if (a.len > LONGEST_WORD || b.len > LONGEST_WORD)
        return FAR;
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            int best = (int)(i + j);
            if (i && j)
                best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                           cost[i - 1][j - 1] +
                               (tolower((unsigned char)a.data[i - 1]) != b.data[j - 1]));
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.len][b.len];
}

/* FAR unless the word is like the name, or is its start. */
static int distance_to(struct str word, const char *name)
{
    int distance = edit_distance(word, str_of(name)), most = word.len > 5 ? 2 : 1;
    bool is_start = word.len > 2 && strncmp(name, word.data, word.len) == 0;
    return distance <= most ? distance : is_start ? most + 1 : FAR;
}

const struct command *nearest_command(const char *word)
{
    static const char *const elsewhere[][2] = {
        {"list", "ls"},    {"search", "grep"}, {"find", "grep"},    {"remove", "rm"},
        {"delete", "rm"},  {"run", "replay"},  {"watch", "replay"}, {"tag", "note"},
        {"tags", "notes"}, {"table", "stats"}, {"add", "import"},
    };
    for (size_t i = 0; i < COUNT_OF(elsewhere); i++)
        if (strcmp(word, elsewhere[i][0]) == 0)
            return command_named(elsewhere[i][1]);
    const struct command *nearest = NULL;
    int least = FAR;
    for (size_t i = 1; i < command_count; i++) {
        int distance = commands[i]->hidden ? FAR : distance_to(str_of(word), commands[i]->name);
        if (distance < least)
            nearest = commands[i], least = distance;
    }
    return nearest;
}

struct label suggest_command(const char *word)
{
    const struct command *nearest = nearest_command(word);
    return nearest ? label_of("; did you mean 'warpback %s'?", nearest->name)
                   : label_of("; see 'warpback help'");
}

struct label suggest_flag(const struct command *command, const char *word)
{
    struct str name = text_before(str_of(word + strspn(word, "-")), "=");
    const struct flag *nearest = NULL, *flag;
    int least = FAR;
    for (size_t i = 0; name.len > 1 && (flag = command_flag_at(command, i)); i++)
        if (distance_to(name, flag->name) < least)
            nearest = flag, least = distance_to(name, flag->name);
    return nearest ? label_of("; did you mean --%s?", nearest->name) : label_of("; see --help");
}
