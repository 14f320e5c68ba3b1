#include "sampling/sources/perf/call_ledger.h"

#include <criterion/criterion.h>
#include <sys/syscall.h>

#include "support/scratch.h"

#define PITOP 99

static void hit(struct call_ledger *ledger, enum call_edge edge, uint32_t tid, int64_t number,
		uint64_t time)
{
	ledger->listener.hit(&ledger->listener,
			     &(struct trace_hit){ edge, tid, tid, .time = time, .field = number });
}

/* A line for each tally: "TID NAME COUNT TIME". */
static const char *take(struct call_ledger *ledger)
{
	AUTO_VECTOR call_tallies tallies = call_ledger_take(ledger);
	const char *text = "";

	vector_for_each(tally, &tallies)
		text = scratch_text("%s%u %s %d %d\n", text, tally->tid,
				    (char *)scratch_keep(call_key_name(tally->call)),
				    (int)tally->count, (int)tally->time);
	return text;
}

Test(call_ledger, counts_at_the_entry_and_times_at_the_return)
{
	struct call_ledger ledger;

	call_ledger_init(&ledger, PITOP);
	hit(&ledger, CALL_EXIT, 1, SYS_clone, 5);
	hit(&ledger, CALL_ENTER, 1, SYS_read, 10);
	hit(&ledger, CALL_ENTER, 2, SYS_read, 20);
	hit(&ledger, CALL_ENTER, PITOP, SYS_poll, 21);
	hit(&ledger, CALL_EXIT, 2, SYS_read, 27);
	hit(&ledger, CALL_ENTER, 2, SYS_rt_sigreturn, 30);
	hit(&ledger, CALL_EXIT, 2, -1, 32);
	hit(&ledger, CALL_ENTER, 2, SYS_exit, 40);
	cr_assert_str_eq(take(&ledger), "1 read 1 0\n2 read 1 7\n2 rt_sigreturn 1 2\n2 exit 1 0\n");
	cr_assert_eq(ledger.open_calls.count, 1);
	hit(&ledger, CALL_EXIT, 1, SYS_read, 510);
	cr_assert_str_eq(take(&ledger), "1 read 0 500\n");
	call_ledger_free(&ledger);
}

Test(call_ledger, times_no_call_across_a_loss)
{
	struct call_ledger ledger;

	call_ledger_init(&ledger, NO_ID);
	hit(&ledger, CALL_ENTER, 1, SYS_write, 10);
	ledger.listener.gap(&ledger.listener);
	hit(&ledger, CALL_EXIT, 1, SYS_write, 90000);
	cr_assert_str_eq(take(&ledger), "1 write 1 0\n");
	call_ledger_free(&ledger);
}

Test(call_ledger, keeps_made_up_numbers_to_one_row)
{
	struct call_ledger ledger;

	call_ledger_init(&ledger, NO_ID);
	hit(&ledger, CALL_ENTER, 1, 1000, 1);
	hit(&ledger, CALL_ENTER, 1, -7, 2);
	hit(&ledger, CALL_ENTER, 1, 1 << 30, 3);
	cr_assert_str_eq(take(&ledger), "1 syscall_1000 1 0\n1 [other] 2 0\n");
	call_ledger_free(&ledger);
}
