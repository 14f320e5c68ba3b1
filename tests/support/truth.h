/*
 * True values from outside pitop: what the test programs measured of themselves with
 * tests/programs/truth.h, and how far from that a correct sampler may be.
 *
 * A true time is a range, because clocks differ on what a thread's time is. Its CPU clock leaves
 * out what a virtual machine's host took, and on some kernels interrupts too, while a sampling
 * timer runs on through both. On a quiet machine the two ends of a range nearly meet.
 */
#pragma once

#include "base/common.h"

struct range {
	double least, most;
};

struct truth {
	const char *text;
};

/* What the test's programs have measured since the last call. Fails the test if that is nothing. */
struct truth truth_take(void);

/*
 * Below, `names` is a list of stretches' names or shell patterns, with spaces between them. Times
 * are added up over the list, and a name that no program printed fails the test.
 */

/* With the interrupts that fell on it: from the CPU clock's time to the wall time on the CPU. */
struct range truth_cpu_ms(struct truth truth, const char *names);

/*
 * A function's total is that too. But for a user who may not sample the kernel, interrupts belong
 * to [unsampled], so the least is then the function's own spinning, where it timed that.
 */
struct range truth_total_ms(struct truth truth, const char *names);

/*
 * The time in which the function itself is found executing. The least is what it saw of its own
 * spinning. The most is its total, since a sample that is due in an interrupt waits for its end.
 */
struct range truth_self_ms(struct truth truth, const char *names);

/* What the kernel charged to the programs that called truth_print_usage(). */
double truth_user_ms(struct truth truth);
double truth_system_ms(struct truth truth);

/* From the sum of those two, to that sum with the time that the host took from the stretches. */
struct range truth_process_ms(struct truth truth);

/* The above as per cent of truth_process_ms(). */
struct range truth_total_pct(struct truth truth, const char *names);
struct range truth_self_pct(struct truth truth, const char *names);

struct range range_pct(struct range part, struct range whole);

/*
 * Tolerances for samples that fall at random. Of n samples, the number in code with a share p is
 * binomial. The tolerance is the least distance from the mean that this distribution exceeds with
 * a chance of one in a million, so a run of a thousand such checks gives one false alarm in a
 * thousand runs. That is about 4.9 sqrt(n p (1 - p)) samples, and more where they are few.
 *
 * Take `samples` from the truth (time over period), not from pitop.
 */
double share_tolerance(double share_pct, double samples); /* in points of per cent */

/* The same for a count that has no fixed whole, and so is Poisson. In samples. */
double count_tolerance(double samples);

/*
 * A timer does better than chance on a thread that spins. The thread runs in slices of about a
 * period or more, and each slice gets its share of samples, rounded up or down. So the count varies
 * no more than the heads among that many tosses of a coin, by about 2.5 sqrt(n). In samples.
 *
 * A timer of the thread's own carries the remainder to the next slice, and so misses by a few
 * samples in all. A test of that may well be tighter.
 */
double spin_tolerance(double samples);

/*
 * A table's CPU time, with [unsampled], is held against the kernel's clocks and is no estimate. It
 * may differ from what a program printed by a period for a thread's last sample, and by the
 * milliseconds that starting and ending the program take outside main().
 */
#define ADDS_UP_MS 10

/*
 * For a share of spinning under a CPU's timer, as root's is, which does not carry the remainder.
 * On a crowded machine a slice is about one period, and its rounding has a variance of a sixth.
 */
double sliced_share_tolerance(double share_pct, double samples); /* in points of per cent */

#define assert_within(value, range, tolerance) \
	check_within(value, range, tolerance, #value, __LINE__)
void check_within(double value, struct range range, double tolerance, const char *what, int line);
