/*
 * A small scheduler of coroutines, which keeps the id of the running one in a variable. In each
 * round of 100 ms of CPU time:
 *
 *   task 0           10 %    all three run the same function, so only the id tells them apart
 *   task 7           50 %
 *   task 4000000000  25 %
 *   no task          15 %    housekeeping(), outside the tasks' code, with the last id left set
 *
 * With the argument "settings" it prints the options that describe it to pitop. It is linked at a
 * fixed address, so they hold for every run. Any other argument is the number of rounds.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "burn.h"

#define HOUSEKEEPING_MS 15

/* The linker marks the bounds of a section whose name is an identifier. */
extern const char __start_task_code[], __stop_task_code[];

static struct task {
	uint32_t id;
	int milliseconds;
	ucontext_t context;
	char stack[64 << 10];
} tasks[] = { { 0, 10 }, { 7, 50 }, { 4000000000, 25 } };

#define TASK_COUNT (int)(sizeof(tasks) / sizeof(tasks[0]))

static ucontext_t scheduler;
static volatile uint32_t running_task;

__attribute__((section("task_code"))) SEPARATE static void run_task(int index)
{
	for (;;) {
		burn_ms(tasks[index].milliseconds);
		swapcontext(&tasks[index].context, &scheduler);
	}
}

SEPARATE static void housekeeping(void)
{
	burn_ms(HOUSEKEEPING_MS);
}

SEPARATE static void create_task(int index)
{
	struct task *task = &tasks[index];

	getcontext(&task->context);
	task->context.uc_stack = (stack_t){ .ss_sp = task->stack, .ss_size = sizeof(task->stack) };
	makecontext(&task->context, (void (*)(void))run_task, 1, index);
}

SEPARATE static void run_round(void)
{
	for (int i = 0; i < TASK_COUNT; i++) {
		running_task = tasks[i].id;
		swapcontext(&scheduler, &tasks[i].context);
	}
	housekeeping();
}

int main(int count, char **arguments)
{
	if (count != 2)
		return 2;
	if (!strcmp(arguments[1], "settings")) {
		printf("--set nos.task_address=%p --set nos.addr_space_start=%p "
		       "--set nos.addr_space_end=%p\n",
		       (void *)&running_task, __start_task_code,
		       (void *)((uintptr_t)__stop_task_code - 1));
		return 0;
	}
	for (int i = 0; i < TASK_COUNT; i++)
		create_task(i);
	for (long rounds = strtol(arguments[1], NULL, 10); rounds > 0; rounds--)
		run_round();
	return 0;
}
