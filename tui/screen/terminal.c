#include "tui/screen/terminal.h"

#include <limits.h>
#include <nettle/base64.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "core/system/files.h"
#include "core/system/process.h"
#include "tui/screen/theme.h"

#define MOUSE_OFF "\033[?1006l\033[?1000l"

enum { ESCAPE = 27, DELETE = 127, ESCAPE_WAIT_MS = 25, WHEEL_ROWS = 3, CRASH_STACK = 1 << 16 };

static struct {
    SCREEN *screen;
    FILE *keyboard;
    pid_t pid;
    enum theme theme;
    bool mouse, theme_is_guess;
    struct termios cooked;
    struct buf reset_codes; /* what a crash sends in place of endwin, which is not safe there */
} terminal;

static volatile sig_atomic_t active, quit_signal, stop_wanted;

static void restore_at_once(void)
{
    if (!active || getpid() != terminal.pid)
        return;
    active = false;
    fd_write(STDOUT_FILENO, buf_str(&terminal.reset_codes));
    tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.cooked);
}

static void on_crash(int number)
{
    restore_at_once();
    raise(number);
}

static void on_quit(int number)
{
    quit_signal = number;
}

static void on_stop(int number)
{
    stop_wanted = number;
}

static void handle_signal(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaction(number, &action, NULL);
}

static void handle_signals(void)
{
    static char stack[CRASH_STACK];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        handle_signal(crashes[i], on_crash, SA_RESETHAND | SA_ONSTACK);
    handle_signal(SIGINT, on_quit, 0);
    handle_signal(SIGTERM, on_quit, 0);
    handle_signal(SIGHUP, on_quit, 0);
    handle_signal(SIGTSTP, on_stop, 0);
}

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);
    return value && (intptr_t)value != -1 && !strstr(value, "$<") ? value : "";
}

static void prepare_reset_codes(void)
{
    if (*capability("kmous"))
        buf_puts(&terminal.reset_codes, MOUSE_OFF);
    static const char *const names[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        buf_puts(&terminal.reset_codes, capability(names[i]));
}

/* Falls back to xterm: machines often lack the terminfo of new terminals, which all emulate it. */
static SCREEN *open_screen(void)
{
    static const char *const fallbacks[] = {"xterm-256color", "xterm", "vt100"};
    /* A static ncurses knows only the folders of the system that built it. */
    setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:/usr/lib/terminfo",
           false);
    SCREEN *screen = newterm(NULL, stdout, terminal.keyboard);
    for (size_t i = 0; !screen && i < COUNT_OF(fallbacks); i++)
        screen = newterm(fallbacks[i], stdout, terminal.keyboard);
    return screen;
}

static void send(const char *sequence)
{
    fflush(stdout);
    fd_write(STDOUT_FILENO, str_of(sequence));
}

static enum theme guess_theme(void)
{
    const char *no_colour = getenv("NO_COLOR"), *colours = getenv("COLORFGBG");
    if (no_colour && *no_colour)
        return THEME_NONE;
    bool light = str_ends_with(str_of(colours), ";15") || str_ends_with(str_of(colours), ";7");
    return light ? THEME_LIGHT : THEME_DARK;
}

/* We read the mouse ourselves: curses merges quick events, and often knows only 223 columns. */
static void report_mouse(bool wanted)
{
    if (*capability("kmous"))
        send(wanted ? "\033[?1000h\033[?1006h" : MOUSE_OFF);
}

bool terminal_start(enum theme theme, bool mouse, struct error *error)
{
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard || tcgetattr(STDOUT_FILENO, &terminal.cooked) != 0)
        return error_set(error, "the browser needs a terminal; 'warpback ls' works in a pipe");
    handle_signals();
    if (!(terminal.screen = open_screen()))
        return error_set(error, "no description of this terminal; install ncurses-base");
    if (!tigetstr("cup")) {
        endwin();
        return error_set(error, "the terminal '%s' cannot move its cursor; set TERM", termname());
    }
    prepare_reset_codes();
    terminal.pid = getpid();
    active = true;
    fatal_set_hook(restore_at_once);
    raw(), noecho(), nonl(), curs_set(0), typeahead(-1);
    keypad(stdscr, true), idlok(stdscr, true);
    set_escdelay(ESCAPE_WAIT_MS);
    terminal.mouse = mouse;
    keyok(KEY_MOUSE, false);
    report_mouse(mouse);
    terminal.theme = theme == THEME_AUTO ? guess_theme() : theme;
    theme_apply(terminal.theme);
    terminal.theme_is_guess = theme == THEME_AUTO && terminal.theme != THEME_NONE && COLORS >= 256;
    if (terminal.theme_is_guess)
        send("\033]11;?\033\\"); /* the background's colour; the answer comes as input, if at all */
    return true;
}

static void leave(void)
{
    report_mouse(false);
    endwin();
    active = false;
}

void terminal_stop(void)
{
    leave();
    delscreen(terminal.screen);
    buf_release(&terminal.reset_codes);
    if (terminal.keyboard != stdin)
        fclose(terminal.keyboard);
}

void terminal_pass_on_signal(void)
{
    if (!quit_signal)
        return;
    handle_signal(quit_signal, SIG_DFL, 0);
    raise(quit_signal);
}

void terminal_size(int *width, int *height)
{
    if (!active) {
        active = true;
        refresh(); /* the window may have changed while we were away */
        report_mouse(terminal.mouse);
    }
    getmaxyx(stdscr, *height, *width);
}

void terminal_show(const struct canvas *canvas)
{
    cchar_t *row = xcalloc((size_t)canvas->width, sizeof *row);
    for (int y = 0; y < canvas->height; y++) {
        const struct cell *cells = canvas->cells + (size_t)y * (size_t)canvas->width;
        int count = 0;
        for (const struct cell *cell = cells; cell < cells + canvas->width; cell++) {
            wchar_t text[] = {cell->character, cell->marks[0], cell->marks[1], 0};
            struct look look = theme_look(cell->role, cell->ground);
            if (cell->character)
                setcchar(&row[count++], text, look.attributes, look.pair, NULL);
        }
        mvadd_wchnstr(y, 0, row, count);
    }
    free(row);
    refresh();
}

static struct event key_named(const char *name)
{
    struct event event = {.kind = EVENT_KEY};
    snprintf(event.key, sizeof event.key, "%s", name);
    return event;
}

/* The button's code has bits for Shift, Alt and Ctrl. Cells count from 1. */
static struct event mouse_event(long button, long x, long y)
{
    enum { LEFT = 0, WHEEL_UP = 64, WHEEL_DOWN = 65, MODIFIERS = 4 | 8 | 16 };
    struct event event = {.x = (int)x - 1, .y = (int)y - 1};
    button &= ~MODIFIERS;
    if (button == WHEEL_UP || button == WHEEL_DOWN) {
        event.kind = EVENT_WHEEL;
        event.rows = button == WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS;
    } else if (button == LEFT) {
        event.kind = EVENT_CLICK;
    }
    return event;
}

/* "[<0;12;5M", or the older "[M" with three bytes still to come. */
static struct event read_mouse(char *sequence)
{
    long parts[3];
    char *rest = sequence + 1;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        long part = sequence[1] == 'M' ? getch() - ' ' : *rest ? strtol(rest + 1, &rest, 10) : 0;
        parts[i] = MAX(MIN(part, SHRT_MAX), 0);
    }
    return *rest == 'M' ? mouse_event(parts[0], parts[1], parts[2]) : (struct event){0};
}

static struct event special_key(wint_t code)
{
    static const struct {
        wint_t code;
        const char *name;
    } names[] = {
        {KEY_UP, "Up"},
        {KEY_DOWN, "Down"},
        {KEY_LEFT, "Left"},
        {KEY_RIGHT, "Right"},
        {KEY_NPAGE, "PgDn"},
        {KEY_PPAGE, "PgUp"},
        {KEY_HOME, "Home"},
        {KEY_END, "End"},
        {KEY_ENTER, "Enter"},
        {KEY_BTAB, "Tab"},
        {KEY_BACKSPACE, "Backspace"},
        {KEY_DC, "Delete"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code)
            return key_named(names[i].name);
    return (struct event){.kind = code == KEY_RESIZE ? EVENT_RESIZE : EVENT_NONE};
}

static struct event take_background_colour(const char *answer)
{
    const char *red = strstr(answer, "]11;rgb:");
    if (!red || !terminal.theme_is_guess)
        return (struct event){0};
    int sum = 0;
    for (const char *part = strchr(red, ':'); part; part = strchr(part + 1, '/'))
        sum += (int)strtol((char[]){part[1], 0}, NULL, 16);
    terminal.theme = sum > 3 * 8 ? THEME_LIGHT : THEME_DARK;
    theme_apply(terminal.theme);
    return (struct event){.kind = EVENT_RESIZE};
}

/* Escape by itself, or a sequence that curses does not know, which must not be read as keys. */
static struct event after_escape(void)
{
    char sequence[64] = "";
    timeout(0);
    int c = getch();
    if (c != '[' && c != ']') {
        if (c != ERR)
            ungetch(c);
        return key_named("Esc");
    }
    timeout(ESCAPE_WAIT_MS);
    for (size_t len = 0; c != ERR && len + 1 < sizeof sequence; c = getch()) {
        sequence[len++] = (char)c;
        if (len > 1 && (sequence[0] == '[' ? c >= '@' : c == '\a' || c == '\\'))
            break;
    }
    bool is_mouse = sequence[0] == '[' && (sequence[1] == '<' || sequence[1] == 'M');
    return is_mouse ? read_mouse(sequence) : take_background_colour(sequence);
}

static struct event character_key(wint_t code)
{
    if (code == ESCAPE)
        return after_escape();
    if (code == '\r' || code == '\n')
        return key_named("Enter");
    if (code == '\t' || code == DELETE || code == '\b')
        return key_named(code == '\t' ? "Tab" : "Backspace");
    if (code < ' ')
        return key_named((char[]){'^', (char)(code + '@'), 0});
    char text[MB_LEN_MAX + 1] = "";
    if (wctomb(text, (wchar_t)code) < 0)
        return (struct event){0};
    struct event event = key_named(code == ' ' ? "Space" : text);
    event.is_text = true;
    return event;
}

static bool has_hung_up(void)
{
    struct pollfd keyboard = {.fd = fileno(terminal.keyboard)};
    return poll(&keyboard, 1, 0) > 0;
}

struct event terminal_next_event(int timeout_ms)
{
    wint_t code = 0;
    timeout(quit_signal ? 0 : timeout_ms);
    int status = get_wch(&code);
    if (quit_signal || (status == ERR && has_hung_up()))
        return (struct event){.kind = EVENT_QUIT};
    if (stop_wanted)
        return key_named("^Z");
    if (status == ERR)
        return (struct event){0};
    return status == KEY_CODE_YES ? special_key(code) : character_key(code);
}

static void suspend_if_asked(void)
{
    if (stop_wanted)
        terminal_suspend();
}

int terminal_run(const char *command, const char *argument)
{
    leave();
    struct words argv = {0};
    words_split(&argv, "/bin/sh -c");
    words_add(&argv, command);
    words_add(&argv, "sh");
    words_add(&argv, argument);
    int keyboard = fileno(terminal.keyboard);
    struct process_spec spec = {.argv = &argv,
                                .input_fd = &keyboard,
                                .output_fd = STDOUT_FILENO,
                                .error_fd = STDERR_FILENO};
    pid_t child = process_start(&spec, &(struct error){0});
    int status = child < 0 ? -1 : process_wait(child, suspend_if_asked);
    words_release(&argv);
    if (quit_signal == SIGINT)
        quit_signal = 0; /* it was meant for the child */
    return status;
}

void terminal_suspend(void)
{
    if (active)
        leave();
    handle_signal(SIGTSTP, SIG_DFL, 0);
    kill(stop_wanted ? getpid() : 0, SIGTSTP);
    stop_wanted = 0;
    handle_signal(SIGTSTP, on_stop, 0);
}

void terminal_redraw(void)
{
    clearok(curscr, true);
}

bool terminal_toggle_mouse(void)
{
    terminal.mouse = !terminal.mouse;
    report_mouse(terminal.mouse);
    return terminal.mouse;
}

enum theme terminal_next_theme(void)
{
    terminal.theme = terminal.theme + 1 < THEME_COUNT ? terminal.theme + 1 : THEME_DARK;
    terminal.theme_is_guess = false;
    theme_apply(terminal.theme);
    return terminal.theme;
}

void terminal_copy(struct str text)
{
    size_t len = BASE64_ENCODE_RAW_LENGTH(text.len);
    char *encoded = xcalloc(len + 1, 1);
    base64_encode_raw(encoded, text.len, (const uint8_t *)text.data);
    char *sequence = xasprintf("\033]52;c;%s\a", encoded);
    send(sequence);
    free(sequence);
    free(encoded);
}
