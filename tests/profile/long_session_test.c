/* Live profiles that are given many times their budget, by the memory that they take. */
#include <criterion/criterion.h>
#include <malloc.h>
#include <sched.h>

#include "profile/heap/heap.h"
#include "profile/history/drafter.h"
#include "profile/history/history.h"
#include "profile/query/lookup.h"
#include "support/made_profile.h"

#define BUDGET (4 << 20)
#define THREADS 4
#define TURNS 50000 /* of each thread */
#define TURNS_PER_BATCH 25
#define TURN (10 * NS_PER_MS)
#define BLOCK 1000
#define TURNS_PER_LEAK 100

static const char *const threads[THREADS] = { "a", "b", "c", "d" };

/* One wait in so many has that length, unless it has a longer one. */
static const struct sort {
	uint64_t length, one_in;
} sorts[] = { { 8 * NS_PER_MS, 100 }, { 800 * NS_PER_US, 10 }, { 80 * NS_PER_US, 1 } };

static struct made_profile made;

static void tear_down(void)
{
	made_profile_free(&made);
}

TestSuite(long_session, .fini = tear_down);

static uint64_t wait_length(uint64_t turn)
{
	const struct sort *sort = sorts;

	while (turn % sort->one_in)
		sort++;
	return sort->length;
}

/* A thread waits, runs and allocates. Its block is freed at the end of the turn, as a rule. */
static void add_turn(uint64_t turn, const char *thread)
{
	uint64_t start = turn * TURN + 1, woken = start + wait_length(turn);
	AUTO_FREE char *stack = text_format("main serve f%u", (unsigned int)(turn % 37));
	uint64_t block = made_profile_block(&made, woken, stack, BLOCK, 1);

	made_profile_wait(&made, (struct made_wait){ start, woken, thread, stack, OBJECT_FILE,
						     "log", "write", "[timer]" });
	made_profile_sample(&made, woken, thread, stack, NS_PER_MS);
	if (turn % TURNS_PER_LEAK)
		made_profile_free_bytes(&made, start + TURN - 2, block, BLOCK);
}

/* By the C library's count, and not by pitop's. */
static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

/* A profile takes most when a draft stands whole beside it. Otherwise this returns 0. */
static size_t taken_with_draft(size_t before)
{
	selection_prepare(&made.profile);
	if (!made.profile.is_coarsening)
		return 0;
	while (!drafter_is_ready(made.profile.drafter))
		sched_yield();
	size_t now = allocated();

	return now - MIN(before, now);
}

/* Returns the most memory that it took. */
static size_t play(void)
{
	size_t before = allocated(), most = 0;

	made_profile_init(&made);
	made_profile_start_heap(&made);
	profile_limit_history(&made.profile, BUDGET);
	for (uint64_t turn = 0; turn < TURNS; turn++) {
		array_for_each(thread, threads)
			add_turn(turn, *thread);
		if ((turn + 1) % TURNS_PER_BATCH)
			continue;
		made_profile_flush(&made, (turn + 1) * TURN);
		size_t taken = taken_with_draft(before);

		most = MAX(most, taken);
	}
	history_finish_coarsening(&made.profile);
	return most;
}

static struct amount total_of(const char *name)
{
	AUTO_SELECTION struct selection selection = { 0 };
	struct interval whole = profile_whole_run(&made.profile);

	selection_make(&selection, &made.profile, lookup_measure(&made.profile, name, whole),
		       whole);
	return selection.all;
}

/* How many of the thread's last turns still have their waits of that length, one by one. */
static uint64_t turns_kept(const struct wait_track *track, uint64_t length)
{
	uint64_t first = TURNS, kept = 0;

	vector_for_each(wait, &track->pieces) {
		if (wait->to - wait->from != length)
			continue;
		first = MIN(first, wait->from / TURN);
		kept++;
	}
	for (uint64_t turn = first; turn < TURNS; turn++)
		kept -= wait_length(turn) == length;
	cr_assert_eq(kept, 0, "a wait has gone before an older one of its length");
	return TURNS - first;
}

Test(long_session, stays_within_its_history_and_keeps_longer_waits_for_longer)
{
	uint64_t waited = 0, turns = (uint64_t)THREADS * TURNS;
	size_t most = play();

	cr_assert_leq(most, BUDGET, "it took %zu bytes", most);
	for (uint64_t turn = 0; turn < TURNS; turn++)
		waited += THREADS * wait_length(turn);
	cr_assert_eq(total_of(CPU_MEASURE).weight, turns * NS_PER_MS);
	cr_assert_eq(total_of(WAIT_MEASURE).weight, waited);
	cr_assert_eq(total_of(WAIT_MEASURE).samples, turns);
	cr_assert_eq(total_of("allocated").weight, turns * BLOCK);
	cr_assert_eq(total_of("allocations").weight, turns);
	cr_assert_eq(total_of("live").weight, turns / TURNS_PER_LEAK * BLOCK);

	int checked = 0;

	vector_for_each(waits, &made.profile.waits.threads) {
		const struct wait_track *track = &waits->singles[OFF_CPU_BLOCKED];

		if (!track->pieces.count)
			continue;
		uint64_t longest = turns_kept(track, sorts[0].length);
		uint64_t middle = turns_kept(track, sorts[1].length);
		uint64_t shortest = turns_kept(track, sorts[2].length);

		cr_assert(shortest > 0 && middle > 2 * shortest && longest > 2 * middle,
			  "%ju, %ju and %ju turns", shortest, middle, longest);
		checked++;
	}
	cr_assert_eq(checked, THREADS);
}

#define DEEP_SAMPLES 20000
#define DEPTH 100

/* As in a compiler or a recursive search: the samples are few, but each brings many new stacks. */
static void play_deep_stacks(void (*add)(uint64_t time, const char *stack), const char *measure)
{
	size_t before = allocated(), most = 0;
	unsigned short seed[3] = { 0 };

	made_profile_init(&made);
	made_profile_start_heap(&made);
	profile_limit_history(&made.profile, BUDGET);
	for (uint64_t sample = 1; sample <= DEEP_SAMPLES; sample++) {
		char stack[sizeof("main") + 2 * DEPTH] = "main";

		for (char *end = strchr(stack, 0); end < stack + sizeof(stack) - 1; end += 2)
			memcpy(end, (char[]){ ' ', (char)('a' + nrand48(seed) % 8) }, 2);
		add(sample * TURN, stack);
		if (sample % TURNS_PER_BATCH)
			continue;
		if (recorder_has_too_many_stacks(&made.recorder, BUDGET, true))
			recorder_forget_stacks(&made.recorder);
		made_profile_flush(&made, sample * TURN + 1);
		size_t taken = taken_with_draft(before);

		most = MAX(most, taken);
	}
	history_finish_coarsening(&made.profile);
	cr_assert_gt(made.profile.coarse_until, 0);
	cr_assert_leq(most, BUDGET, "it took %zu bytes", most);
	uint64_t count = total_of(measure).samples;

	cr_assert_eq(count, DEEP_SAMPLES, "%ju are left", count);
}

static void add_sample(uint64_t time, const char *stack)
{
	made_profile_sample(&made, time, "a", stack, NS_PER_MS);
}

Test(long_session, stays_within_its_history_where_deep_stacks_never_recur)
{
	play_deep_stacks(add_sample, CPU_MEASURE);
}

static void add_wait(uint64_t time, const char *stack)
{
	made_profile_wait(&made,
			  (struct made_wait){ time - wait_length(time / TURN), time, "a", stack,
					      OBJECT_FILE, "log", "write", "[timer]" });
}

Test(long_session, and_where_those_of_waits_never_do)
{
	play_deep_stacks(add_wait, WAIT_MEASURE);
}

/* Each lives for twenty turns. */
static void add_block(uint64_t time, const char *stack)
{
	uint64_t block = made_profile_block(&made, time, stack, BLOCK, 1);

	if (block > 20)
		made_profile_free_bytes(&made, time, block - 20, BLOCK);
}

Test(long_session, and_where_those_of_freed_blocks_never_do)
{
	play_deep_stacks(add_block, "allocated");
}
