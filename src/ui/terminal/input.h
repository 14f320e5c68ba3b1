/* One key or one action of the mouse. */
#pragma once

#include "base/common.h"

/* Keys that are no character lie above Unicode's range. */
enum key {
	KEY_CODE_TAB = '\t',
	KEY_CODE_ENTER = '\n',
	KEY_CODE_ESCAPE = 27,
	KEY_CODE_UP = 0x110000,
	KEY_CODE_DOWN,
	KEY_CODE_LEFT,
	KEY_CODE_RIGHT,
	KEY_CODE_PAGE_UP,
	KEY_CODE_PAGE_DOWN,
	KEY_CODE_HOME,
	KEY_CODE_END,
	KEY_CODE_BACK_TAB,
	KEY_CODE_BACKSPACE,
	KEY_CODE_DELETE,
	KEY_CODE_PRESS, /* the mouse's first button */
	KEY_CODE_RELEASE,
	KEY_CODE_WHEEL_UP,
	KEY_CODE_WHEEL_DOWN,
	KEY_CODE_F0,
};

#define KEY_CODE_F(number) (KEY_CODE_F0 + (number))
#define KEY_CODE_CONTROL(letter) ((letter)&0x1f)

struct input {
	uint32_t key;
	int x, y; /* of the mouse */
};

static inline bool input_is_mouse(struct input input)
{
	return input.key >= KEY_CODE_PRESS && input.key <= KEY_CODE_WHEEL_DOWN;
}

static inline bool input_is_character(struct input input)
{
	return input.key >= ' ' && input.key < KEY_CODE_UP &&
	       (input.key < 0x7f || input.key >= 0xa0);
}
