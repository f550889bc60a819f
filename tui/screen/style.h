/* Views draw with roles; tui/screen/theme.c says what each looks like. */
#ifndef TUI_SCREEN_STYLE_H
#define TUI_SCREEN_STYLE_H

enum role {
    ROLE_PLAIN,
    ROLE_FAINT,
    ROLE_RULE,
    ROLE_STRONG,
    ROLE_EMPHASIS,
    ROLE_HEADING,
    ROLE_ACCENT,
    ROLE_KEY,
    ROLE_VERSION,
    ROLE_GOOD,
    ROLE_BAD,
    ROLE_WARNING,
    ROLE_CONTROL, /* stands for a character that cannot be shown */
    ROLE_MATCH,
    ROLE_KEYWORD,
    ROLE_TYPE,
    ROLE_FUNCTION,
    ROLE_STRING,
    ROLE_NUMBER,
    ROLE_COMMENT,
    ROLE_DIRECTIVE,
    ROLE_GPU,
    ROLE_FILE,
    ROLE_HIDDEN, /* markup that takes no room */
    ROLE_COUNT
};

/* What lies behind the text. */
enum ground {
    GROUND_NONE,
    GROUND_BAR,
    GROUND_CURSOR,
    GROUND_SELECTED, /* the open tab, the text cursor */
    GROUND_MATCH,
    GROUND_REMOVED,
    GROUND_REMOVED_WORD,
    GROUND_ADDED,
    GROUND_ADDED_WORD,
    GROUND_COUNT
};

enum theme { THEME_AUTO, THEME_DARK, THEME_LIGHT, THEME_NONE, THEME_COUNT };

#endif
