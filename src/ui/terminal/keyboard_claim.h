/*
 * In `ssh host pitop record -o - | pitop -`, ssh reads the same terminal and would get some of the
 * keys. This shows any other reader the end of its input, after which it reads no more.
 */
#pragma once

/* Call it before curses starts. It takes a moment, and drops what is typed meanwhile. */
void keyboard_claim(int keyboard);
