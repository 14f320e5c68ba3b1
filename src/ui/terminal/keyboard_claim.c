#include "ui/terminal/keyboard_claim.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"

/* Every terminal answers this with "\033[0n". */
#define STATUS_QUESTION "\033[5n"
#define ANSWER_START '\033'
#define ANSWER_END 'n'

#define ANSWER_WAIT_MS 400
#define RIVAL_WAIT_MS 150

/*
 * Only the terminal can put input into its queue. So it is asked a question, and the first byte
 * of the answer is made the end-of-file character for that long.
 */
void keyboard_claim(int keyboard)
{
	struct termios before, trap;

	if (tcgetattr(keyboard, &before))
		return;
	trap = before;
	trap.c_lflag = (trap.c_lflag | ICANON) & ~(ECHO | ECHONL);
	trap.c_cc[VEOF] = ANSWER_START;
	trap.c_cc[VEOL] = ANSWER_END;
	if (tcsetattr(keyboard, TCSAFLUSH, &trap))
		return;
	if (file_write_all(STDOUT_FILENO, STATUS_QUESTION, strlen(STATUS_QUESTION)) &&
	    poll(&(struct pollfd){ keyboard, POLLIN }, 1, ANSWER_WAIT_MS) > 0)
		poll(NULL, 0, RIVAL_WAIT_MS);
	tcsetattr(keyboard, TCSAFLUSH, &before);
}
