#include "ui/terminal/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "ui/terminal/description.h"
#include "ui/terminal/keyboard_claim.h"

#define ESCAPE_DELAY_MS 25
#define SEQUENCE_WAIT_MS 100

/* The mouse is read here, because many terminal descriptions know only columns up to 223. */
#define MOUSE_ON "\033[?1000h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1000l"
#define MOUSE_SGR (KEY_MAX + 1000)
#define MOUSE_X10 (KEY_MAX + 1001)
#define MOUSE_MODIFIERS 28
#define MOUSE_X10_OFFSET 32
#define MOUSE_X10_RELEASE 3
#define MOUSE_WHEEL 64

static const int crash_signals[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };

/* What the handler of a crash needs to put the terminal right. */
static struct {
	struct termios settings;
	char sequence[256];
	struct sigaction before[ARRAY_SIZE(crash_signals)];
} rescue;

static void restore_crash_handlers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(crash_signals); i++)
		sigaction(crash_signals[i], &rescue.before[i], NULL);
}

static void rescue_terminal(int signal)
{
	file_write_all(STDOUT_FILENO, rescue.sequence, strlen(rescue.sequence));
	tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.settings);
	restore_crash_handlers();
	raise(signal);
}

static void prepare_rescue(void)
{
	snprintf(rescue.sequence, sizeof(rescue.sequence), MOUSE_OFF "%s%s%s%s",
		 tigetstr("sgr0") ?: "", tigetstr("cnorm") ?: "", tigetstr("rmkx") ?: "",
		 tigetstr("rmcup") ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(crash_signals); i++)
		sigaction(crash_signals[i], &(struct sigaction){ .sa_handler = rescue_terminal },
			  &rescue.before[i]);
}

/* Standard input may be a file or a pipe that is meant for the command. */
static int open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				      open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

bool terminal_is_present(void)
{
	AUTO_CLOSE int keyboard = isatty(STDOUT_FILENO) ? open_keyboard() : -1;
	const char *type = getenv("TERM");

	return keyboard >= 0 && type && *type && strcmp(type, "dumb") != 0;
}

static void switch_mouse(const char *sequence)
{
	if (tigetstr("kmous"))
		file_write_all(STDOUT_FILENO, sequence, strlen(sequence));
}

/* Over ssh the terminal often sends other sequences than its description has. */
static void define_keys(void)
{
	static const struct {
		const char *sequence;
		int code;
	} keys[] = {
		{ "\033[<", MOUSE_SGR }, { "\033[M", MOUSE_X10 }, { "\033[A", KEY_UP },
		{ "\033[B", KEY_DOWN },	 { "\033[C", KEY_RIGHT }, { "\033[D", KEY_LEFT },
		{ "\033[H", KEY_HOME },	 { "\033[F", KEY_END },	  { "\033[1~", KEY_HOME },
		{ "\033[4~", KEY_END },	 { "\033OH", KEY_HOME },  { "\033OF", KEY_END },
		{ "\033[Z", KEY_BTAB },
	};

	define_key(NULL, KEY_MOUSE);
	array_for_each(key, keys)
		if (!key_defined(key->sequence))
			define_key(key->sequence, key->code);
}

struct error *terminal_open(struct terminal *terminal, bool shared)
{
	const char *type;

	TRY(description_choose(&type));
	int keyboard = open_keyboard();

	*terminal = (struct terminal){ keyboard < 0 ? NULL : fdopen(keyboard, "r") };
	if (!terminal->keyboard)
		return error_system(errno, "cannot open the terminal");
	if (shared)
		keyboard_claim(keyboard);
	tcgetattr(STDOUT_FILENO, &rescue.settings);
	/* This keeps curses from handling it. Being blocked, it still arrives. */
	signal(SIGTSTP, SIG_IGN);
	terminal->screen = newterm(type, stdout, terminal->keyboard);
	if (!terminal->screen) {
		fclose(terminal->keyboard);
		return error_new("cannot draw on a terminal of the type \"%s\"", type);
	}
	prepare_rescue();
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	define_keys();
	switch_mouse(MOUSE_ON);
	return NULL;
}

void terminal_resize(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

void terminal_repaint(void)
{
	mvcur(-1, -1, getcury(curscr), getcurx(curscr));
	/* Unlike the rest of curses, mvcur() writes through stdio. */
	fflush(stdout);
	redrawwin(stdscr);
}

void terminal_suspend(void)
{
	sigset_t stop;

	switch_mouse(MOUSE_OFF);
	endwin();
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	refresh();
	terminal_resume();
}

/* SIGSTOP gives no warning, and the shell has put its own settings in place meanwhile. */
void terminal_resume(void)
{
	reset_prog_mode();
	switch_mouse(MOUSE_ON);
	terminal_resize();
}

void terminal_close(struct terminal *terminal)
{
	switch_mouse(MOUSE_OFF);
	endwin();
	restore_crash_handlers();
	delscreen(terminal->screen);
	fclose(terminal->keyboard);
}

static struct input mouse_input(int button, bool released, int column, int row)
{
	struct input input = { 0, column - 1, row - 1 };

	button &= ~MOUSE_MODIFIERS;
	if (button == MOUSE_WHEEL || button == MOUSE_WHEEL + 1)
		input.key = KEY_CODE_WHEEL_UP + button - MOUSE_WHEEL;
	else if (!button)
		input.key = released ? KEY_CODE_RELEASE : KEY_CODE_PRESS;
	return input;
}

/* After its start, a report is "BUTTON;X;Y" and M or m; in the older form, three bytes. */
static struct input read_mouse(bool sgr)
{
	int numbers[3] = { 0 }, byte = 0;

	timeout(SEQUENCE_WAIT_MS);
	array_for_each(number, numbers) {
		if (!sgr)
			*number = getch() - MOUSE_X10_OFFSET;
		while (sgr && (byte = getch()) >= '0' && byte <= '9')
			*number = MIN(*number * 10 + byte - '0', UINT16_MAX);
	}
	nodelay(stdscr, true);
	bool old_release = !sgr && numbers[0] == MOUSE_X10_RELEASE;

	return mouse_input(old_release ? 0 : numbers[0], old_release || byte == 'm', numbers[1],
			   numbers[2]);
}

static uint32_t special_key(wint_t code)
{
	static const struct {
		wint_t code;
		uint32_t key;
	} keys[] = {
		{ KEY_UP, KEY_CODE_UP },	 { KEY_DOWN, KEY_CODE_DOWN },
		{ KEY_LEFT, KEY_CODE_LEFT },	 { KEY_RIGHT, KEY_CODE_RIGHT },
		{ KEY_PPAGE, KEY_CODE_PAGE_UP }, { KEY_NPAGE, KEY_CODE_PAGE_DOWN },
		{ KEY_HOME, KEY_CODE_HOME },	 { KEY_END, KEY_CODE_END },
		{ KEY_BTAB, KEY_CODE_BACK_TAB }, { KEY_BACKSPACE, KEY_CODE_BACKSPACE },
		{ KEY_DC, KEY_CODE_DELETE },	 { KEY_ENTER, KEY_CODE_ENTER },
	};

	array_for_each(key, keys)
		if (key->code == code)
			return key->key;
	return code >= KEY_F(1) && code <= KEY_F(12) ? KEY_CODE_F(code - KEY_F0) : 0;
}

bool terminal_read(struct input *input)
{
	wint_t code;

	do {
		int kind = get_wch(&code);

		if (kind == ERR)
			return false;
		if (kind == KEY_CODE_YES && (code == MOUSE_SGR || code == MOUSE_X10))
			*input = read_mouse(code == MOUSE_SGR);
		else if (kind == KEY_CODE_YES)
			*input = (struct input){ special_key(code) };
		else if (code == 0x7f || code == '\b')
			*input = (struct input){ KEY_CODE_BACKSPACE };
		else
			*input = (struct input){ code == '\r' ? KEY_CODE_ENTER : code };
	} while (!input->key);
	return true;
}
