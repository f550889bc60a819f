#include "tui/screen/theme.h"

enum { DEFAULT = -1 };

struct paint {
    short dark, light, basic; /* of 256 colours, and of 8 */
    attr_t always;
    attr_t instead; /* where there is no colour for it */
};

static const struct paint roles[ROLE_COUNT] = {
    [ROLE_PLAIN] = {DEFAULT, DEFAULT, DEFAULT, 0, 0},
    [ROLE_FAINT] = {246, 242, DEFAULT, 0, A_DIM},
    [ROLE_RULE] = {240, 249, DEFAULT, 0, A_DIM},
    [ROLE_STRONG] = {DEFAULT, DEFAULT, DEFAULT, A_BOLD, 0},
    [ROLE_EMPHASIS] = {DEFAULT, DEFAULT, DEFAULT, A_ITALIC, 0},
    [ROLE_HEADING] = {111, 25, COLOR_CYAN, A_BOLD, 0},
    [ROLE_ACCENT] = {75, 26, COLOR_CYAN, 0, 0},
    [ROLE_KEY] = {222, 130, COLOR_YELLOW, A_BOLD, 0},
    [ROLE_VERSION] = {183, 91, COLOR_MAGENTA, 0, 0},
    [ROLE_GOOD] = {114, 28, COLOR_GREEN, 0, 0},
    [ROLE_BAD] = {210, 160, COLOR_RED, 0, A_BOLD},
    [ROLE_WARNING] = {221, 130, COLOR_YELLOW, 0, A_BOLD},
    [ROLE_CONTROL] = {205, 162, COLOR_MAGENTA, 0, A_UNDERLINE},
    [ROLE_MATCH] = {16, 16, DEFAULT, 0, 0},
    [ROLE_KEYWORD] = {176, 127, COLOR_MAGENTA, 0, A_BOLD},
    [ROLE_TYPE] = {80, 30, COLOR_CYAN, 0, 0},
    [ROLE_FUNCTION] = {111, 26, DEFAULT, 0, 0},
    [ROLE_STRING] = {150, 28, COLOR_GREEN, 0, 0},
    [ROLE_NUMBER] = {216, 130, COLOR_YELLOW, 0, 0},
    [ROLE_COMMENT] = {246, 242, DEFAULT, 0, A_DIM},
    [ROLE_DIRECTIVE] = {180, 94, COLOR_YELLOW, 0, 0},
    [ROLE_GPU] = {221, 166, COLOR_YELLOW, A_BOLD, 0},
    [ROLE_FILE] = {111, 25, COLOR_CYAN, A_BOLD | A_UNDERLINE, 0},
    [ROLE_HIDDEN] = {DEFAULT, DEFAULT, DEFAULT, 0, 0},
};

/* The eight basic colours are too strong for backgrounds, so grounds have no `basic`. */
static const struct paint grounds[GROUND_COUNT] = {
    [GROUND_NONE] = {DEFAULT, DEFAULT, DEFAULT, 0, 0},
    [GROUND_BAR] = {236, 254, DEFAULT, 0, 0},
    [GROUND_CURSOR] = {237, 253, DEFAULT, 0, A_BOLD},
    [GROUND_SELECTED] = {24, 153, DEFAULT, 0, A_REVERSE},
    [GROUND_MATCH] = {220, 220, DEFAULT, 0, A_REVERSE},
    [GROUND_REMOVED] = {52, 224, DEFAULT, 0, 0},
    [GROUND_REMOVED_WORD] = {52, 217, DEFAULT, A_BOLD, A_REVERSE},
    [GROUND_ADDED] = {22, 194, DEFAULT, 0, 0},
    [GROUND_ADDED_WORD] = {22, 157, DEFAULT, A_BOLD, A_REVERSE},
};

static struct look looks[ROLE_COUNT][GROUND_COUNT];

static short colour_of(const struct paint *paint, enum theme theme, attr_t *attributes)
{
    short colour = DEFAULT;
    if (theme != THEME_NONE)
        colour = COLORS < 256 ? paint->basic : theme == THEME_LIGHT ? paint->light : paint->dark;
    *attributes |= paint->always | (colour == DEFAULT ? paint->instead : 0);
    return colour;
}

void theme_apply(enum theme theme)
{
    if (theme != THEME_NONE && (!has_colors() || (!COLORS && start_color() == ERR) ||
                                use_default_colors() == ERR || COLORS < 8))
        theme = THEME_NONE;
    for (int role = 0; role < ROLE_COUNT; role++) {
        for (int ground = 0; ground < GROUND_COUNT; ground++) {
            attr_t attributes = 0;
            short front = colour_of(&roles[role], theme, &attributes);
            short back = colour_of(&grounds[ground], theme, &attributes);
            int pair = front == DEFAULT && back == DEFAULT ? 0 : alloc_pair(front, back);
            looks[role][ground] = (struct look){attributes, pair < 0 ? 0 : (short)pair};
        }
    }
}

struct look theme_look(enum role role, enum ground ground)
{
    return looks[role][ground];
}
