#include "terminal.h"

#include "ascii.h"
#include "keys.h"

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

enum { ESCAPE_DELAY_MS = 25, SIGNAL_STACK_SIZE = 1 << 16 };

/* Signal handlers need it, so there is one. */
static struct {
    int input;
    bool has_utf8, has_colours;
    struct termios modes;
    char reset[256];
    volatile sig_atomic_t is_open;
    sigset_t usual_mask;
    struct sigaction earlier[NSIG];
} terminal;

/* Mid tones, which read on both dark and light backgrounds; then the nearest of eight. */
static const short palette[COLOUR_COUNT][2] = {
    [PLAIN] = {-1, -1},
    [FAINT] = {244, -1},
    [ACCENT] = {38, COLOR_CYAN},
    [GOOD] = {35, COLOR_GREEN},
    [WARNING] = {172, COLOR_YELLOW},
    [BAD] = {167, COLOR_RED},
    [OPERATOR] = {68, COLOR_BLUE},
    [COMPUTE] = {71, COLOR_GREEN},
    [COMMUNICATION] = {170, COLOR_MAGENTA},
    [COPY] = {178, COLOR_YELLOW},
    [LAUNCH] = {73, COLOR_CYAN},
    [SYNC] = {167, COLOR_RED},
    [INPUT] = {173, COLOR_YELLOW},
    [STEP] = {245, -1},
    [ANNOTATION] = {103, COLOR_CYAN},
    [PYTHON] = {137, COLOR_YELLOW},
    [COUNTER] = {104, COLOR_BLUE},
};

/* Uses only calls that are safe in a signal handler. */
static void restore(void)
{
    if (!terminal.is_open)
        return;
    terminal.is_open = false;
    if (write(STDOUT_FILENO, terminal.reset, strlen(terminal.reset)) >= 0)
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

static void start_colours(void)
{
    const char *refusal = getenv("NO_COLOR");
    terminal.has_colours =
        !(refusal && *refusal) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short colour = 1; terminal.has_colours && colour < COLOUR_COUNT; colour++)
        init_pair(colour, palette[colour][COLORS < 256], -1);
}

/* A resize is taken only while waiting, so that none is lost between a frame and the wait. */
static void hold_resizes(void)
{
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &resize, &terminal.usual_mask);
}

bool terminal_open(bool has_utf8, struct error *error)
{
    /* Standard input may be the trace. */
    FILE *keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!keys)
        return fail(error, "there is no terminal to read keys from; try proftop ops");
    terminal.input = fileno(keys);
    terminal.has_utf8 = has_utf8;
    tcgetattr(terminal.input, &terminal.modes);
    catch_fatal_signals();
    if (!newterm(NULL, stdout, keys) && !newterm("xterm-256color", stdout, keys))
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
    nodelay(stdscr, TRUE);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    start_colours();
    hold_resizes();
    return true;
}

void terminal_close(void)
{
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
    bool has_no_grey = !terminal.has_colours || COLORS < 256;
    return (style & BOLD ? A_BOLD : 0) | (style & FILLED ? A_REVERSE : 0) |
           (style & UNDERLINED ? A_UNDERLINE : 0) |
           ((style & COLOUR_MASK) == FAINT && has_no_grey ? A_DIM : 0);
}

void terminal_show(const struct canvas *canvas)
{
    erase();
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++) {
            struct canvas_cell cell = canvas_get(canvas, x, y);
            if (!cell.code || (cell.code == ' ' && !(cell.style & FILLED)))
                continue;
            wchar_t text[] = {(wchar_t)(terminal.has_utf8 ? cell.code : ascii_stand_in(cell.code)),
                              0};
            cchar_t character;
            setcchar(&character, text, attributes_of(cell.style),
                     (short)(terminal.has_colours ? cell.style & COLOUR_MASK : 0), NULL);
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

uint32_t terminal_read_key(void)
{
    wint_t key;
    for (int kind; (kind = get_wch(&key)) != ERR;) {
        if (kind == KEY_CODE_YES)
            key = translate(key);
        if (key == CONTROL('Z'))
            kill(0, SIGTSTP); /* curses restores the terminal, and repaints afterwards */
        else if (key == CONTROL('L'))
            wrefresh(curscr);
        else if (key != NO_KEY)
            return key == '\r' ? ENTER_KEY : key == '\b' ? BACKSPACE_KEY : key;
    }
    return NO_KEY;
}
