/*
 * A process that leads the session of a command's terminal, as a shell does. If the command led it
 * itself, the kernel would hang up on its background children when it exits.
 */
#pragma once

/*
 * For a child of pitop that has just been forked. It stays behind as the leader, and this returns
 * in a new child of pitop, whose process group has the terminal. Every signal is blocked in it.
 */
void terminal_leader_stay(int terminal);
