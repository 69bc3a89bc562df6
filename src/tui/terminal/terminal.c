#include "terminal.h"

#include "../input/keys.h"
#include "../look/ascii.h"
#include "sequences.h"
#include "spare_terminfo.h"
#include "tmux.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

enum {
    ESCAPE_DELAY_MS = 25,
    SEQUENCE_PATIENCE_MS = 500,
    LONGEST_SEQUENCE = 32,
    SIGNAL_STACK_SIZE = 1 << 16
};

/* Signal handlers need it, so there is one. */
static struct {
    int input;
    bool is_ascii, uses_mouse, has_colours, has_grey;
    struct termios modes;
    char reset[256];
    volatile sig_atomic_t is_open;
    sigset_t usual_mask;
    struct sigaction earlier[NSIG];
    short pairs[COLOUR_MASK + 1];
} terminal;

static bool put(const char *text)
{
    return write(STDOUT_FILENO, text, strlen(text)) >= 0;
}

static void listen_to_mouse(bool listens)
{
    if (terminal.uses_mouse)
        put(listens ? MOUSE_ON : MOUSE_OFF);
}

/* Uses only calls that are safe in a signal handler. */
static void restore(void)
{
    if (!terminal.is_open)
        return;
    terminal.is_open = false;
    listen_to_mouse(false);
    if (put(terminal.reset))
        tcsetattr(terminal.input, TCSANOW, &terminal.modes);
}

static void on_fatal_signal(int number)
{
    restore();
    sigaction(number, &terminal.earlier[number], NULL);
    raise(number);
}

static void catch_fatal_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGSEGV,
                                SIGBUS, SIGFPE, SIGILL,  SIGABRT, SIGPIPE};
    static char stack[SIGNAL_STACK_SIZE];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &terminal.earlier[fatal[i]]) == 0 &&
            terminal.earlier[fatal[i]].sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
}

static const char *capability(const char *name)
{
    const char *text = tigetstr(name);
    return !text || (intptr_t)text == -1 ? "" : text;
}

/* Curses stops the process inside its handler, and knows nothing of our mouse. */
static void on_stop(int number)
{
    listen_to_mouse(false);
    terminal.earlier[number].sa_handler(number);
    listen_to_mouse(terminal.is_open);
}

static void catch_stops(void)
{
    struct sigaction *by_curses = &terminal.earlier[SIGTSTP];
    if (sigaction(SIGTSTP, NULL, by_curses) == 0 && by_curses->sa_handler != SIG_IGN &&
        by_curses->sa_handler != SIG_DFL)
        sigaction(SIGTSTP, &(struct sigaction){.sa_handler = on_stop, .sa_flags = SA_RESTART},
                  NULL);
}

static void start_colours(void)
{
    const char *refusal = getenv("NO_COLOR");
    terminal.has_colours =
        !(refusal && *refusal) && has_colors() && start_color() == OK && use_default_colors() == OK;
}

/* Pair 0 cannot be changed. */
/* Text in the terminal's own colour shares the pair of blanks, which spares a reset at each word.
 */
static short pair_of(int style)
{
    return terminal.pairs[style & COLOUR_MASK];
}

/* A direct-colour terminal would take an index above 7 for a shade of blue. */
static short colour_of(struct ink ink)
{
    if (!terminal.has_colours)
        return TERMINAL_COLOUR;
    if (COLORS == 256)
        return ink.of_256;
    return ink.of_8;
}

void terminal_set_theme(const struct theme *theme)
{
    for (int colour = 0; terminal.has_colours && colour < COLOUR_COUNT; colour++) {
        short shade = colour_of(theme->inks[colour]);
        terminal.pairs[colour] = (short)(shade == TERMINAL_COLOUR ? 0 : colour + 1);
        init_pair((short)(colour + 1), shade, TERMINAL_COLOUR);
    }
    terminal.has_grey = colour_of(theme->inks[FAINT]) != TERMINAL_COLOUR;
    clearok(curscr, TRUE);
}

static bool start_curses(FILE *keys)
{
    if (newterm(NULL, stdout, keys))
        return true;
    struct buffer description = {0};
    spare_terminfo(&description);
    setenv("TERMINFO", description.data, true);
    buffer_free(&description);
    bool is_started = newterm(SPARE_TERMINAL, stdout, keys);
    unsetenv("TERMINFO");
    /* A curses that is too old cannot read a description from TERMINFO. */
    return is_started || newterm("xterm-256color", stdout, keys);
}

/* A resize is taken only while waiting, so that none is lost between a frame and the wait. */
static void hold_resizes(void)
{
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &resize, &terminal.usual_mask);
}

bool terminal_open(const struct settings *settings, struct error *error)
{
    /* Standard input may be the trace. */
    FILE *keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!keys)
        return fail(error, "there is no terminal to read keys from; try proftop ops");
    terminal.input = fileno(keys);
    terminal.is_ascii = settings->is_ascii;
    terminal.uses_mouse = settings->uses_mouse;
    tcgetattr(terminal.input, &terminal.modes);
    catch_fatal_signals();
    if (!start_curses(keys))
        return fail(error, "this machine has no description of the terminal; set TERM");
    if (!*capability("cup")) {
        endwin();
        return fail(error, "this terminal cannot move its cursor; set TERM, or try proftop ops");
    }
    snprintf(terminal.reset, sizeof terminal.reset, "\033[m%s%s%s", capability("cnorm"),
             capability("rmkx"), capability("rmcup"));
    terminal.is_open = true;
    on_out_of_memory(restore);
    raw();
    noecho();
    keypad(stdscr, TRUE);
    keyok(KEY_MOUSE, FALSE); /* curses sees a drag only where the description allows it */
    timeout(0);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    start_colours();
    terminal_set_theme(&settings_theme(settings)->theme);
    listen_to_mouse(true);
    catch_stops();
    hold_resizes();
    return true;
}

void terminal_close(void)
{
    listen_to_mouse(false);
    endwin();
    terminal.is_open = false;
}

void terminal_size(int *width, int *height)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
        is_term_resized(size.ws_row, size.ws_col))
        resizeterm(size.ws_row, size.ws_col);
    getmaxyx(stdscr, *height, *width);
}

static attr_t attributes_of(int style)
{
    return (style & BOLD ? A_BOLD : 0) | (style & FILLED ? A_REVERSE : 0) |
           (style & UNDERLINED ? A_UNDERLINE : 0) |
           ((style & COLOUR_MASK) == FAINT && !terminal.has_grey ? A_DIM : 0);
}

void terminal_show(const struct canvas *canvas)
{
    erase();
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++) {
            struct canvas_cell cell = canvas_get(canvas, x, y);
            if (!cell.code || (cell.code == ' ' && !(cell.style & FILLED)))
                continue;
            wchar_t text[] = {(wchar_t)(terminal.is_ascii ? ascii_stand_in(cell.code) : cell.code),
                              0};
            cchar_t character;
            setcchar(&character, text, attributes_of(cell.style), pair_of(cell.style), NULL);
            mvadd_wch(y, x, &character);
        }
    }
    refresh();
}

bool terminal_wait(int descriptor, int timeout_ms)
{
    struct pollfd waiting[] = {{.fd = terminal.input, .events = POLLIN},
                               {.fd = descriptor, .events = POLLIN}};
    struct timespec limit = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    ppoll(waiting, COUNT_OF(waiting), timeout_ms < 0 ? NULL : &limit, &terminal.usual_mask);
    return !(waiting[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static uint32_t translate(wint_t key)
{
    static const struct {
        wint_t theirs;
        uint32_t ours;
    } keys[] = {
        {KEY_UP, UP_KEY},         {KEY_DOWN, DOWN_KEY},
        {KEY_LEFT, LEFT_KEY},     {KEY_RIGHT, RIGHT_KEY},
        {KEY_PPAGE, PAGE_UP_KEY}, {KEY_NPAGE, PAGE_DOWN_KEY},
        {KEY_HOME, HOME_KEY},     {KEY_END, END_KEY},
        {KEY_BTAB, BACK_TAB_KEY}, {KEY_BACKSPACE, BACKSPACE_KEY},
        {KEY_ENTER, ENTER_KEY},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].theirs == key)
            return keys[i].ours;
    return NO_KEY;
}

/* Returns ERR if a slow link does not bring it in time. */
static int next_byte(int patience_ms)
{
    timeout(patience_ms);
    int byte = getch();
    timeout(0);
    return byte;
}

/* After an Esc that starts nothing in the terminal's description. */
static uint32_t read_sequence(struct mouse_event *mouse)
{
    char text[LONGEST_SEQUENCE + 1] = "";
    int opener = next_byte(0);
    for (size_t length = 0; (opener == '[' || opener == 'O') && length < LONGEST_SEQUENCE &&
                            !sequence_is_complete(text);) {
        int byte = next_byte(length ? SEQUENCE_PATIENCE_MS : ESCAPE_DELAY_MS);
        if (byte == ERR)
            break;
        text[length++] = (char)byte;
    }
    if (*text)
        return sequence_decode(text, mouse);
    if (opener != ERR)
        ungetch(opener);
    return ESCAPE_KEY;
}

uint32_t terminal_read_key(struct mouse_event *mouse)
{
    wint_t key;
    for (int kind; (kind = get_wch(&key)) != ERR;) {
        if (kind == KEY_CODE_YES)
            key = translate(key);
        else if (key == ESCAPE_KEY)
            key = read_sequence(mouse);
        if (key == CONTROL('Z'))
            kill(0, SIGTSTP); /* curses restores the terminal, and repaints afterwards */
        else if (key == CONTROL('L'))
            wrefresh(curscr);
        else if (key == '\r')
            return ENTER_KEY;
        else if (key == '\b')
            return BACKSPACE_KEY;
        else if (key != NO_KEY)
            return key;
    }
    return NO_KEY;
}

void terminal_copy(const char *text)
{
    struct buffer sequence = {0};
    tmux_copy(text);
    sequence_for_copying(text, &sequence);
    fputs(sequence.data, stdout);
    fflush(stdout);
    buffer_free(&sequence);
}
