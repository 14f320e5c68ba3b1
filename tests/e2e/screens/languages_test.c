/* The screens at 80 columns, on a recording in which a made-up runtime has named the frames. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/made_profile.h"
#include "support/terminal.h"

#define LONG_METHOD                                                                             \
	"org.example.warehouse.inventory.reconciliation.StockLedger.rebalanceShelves(int,long," \
	"boolean)"

/* The source is written first, so it is older than the recording. */
static void open_recording(const char *stack)
{
	struct made_profile made;
	char host[256] = "";

	gethostname(host, sizeof(host) - 1);
	made_profile_init(&made);
	recorder_fact(&made.recorder, FACT_HOST, host);
	vector_push(&made.recorder.batch.origins,
		    (struct origin_record){ clock_read(CLOCK_REALTIME) + NS_PER_SECOND });
	made_profile_sample(&made, 0, "app", stack, NS_PER_MS);
	made.recorder.batch.processes.items[0].end = NS_PER_SECOND;
	made_profile_save(&made, NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
	terminal_start(80, 24, "pitop run.pitop");
}

Test(language_screens, keep_a_method_s_own_name)
{
	open_recording("main java|" LONG_METHOD "|StockLedger.java|0|7|org.example");
	terminal_await("100.0 .*…[a-z.]*StockLedger.rebalanceShelves\\(…\\)");
	terminal_keys("4");
	terminal_await("calling the selected function: …StockLedger.rebalanceShelves");
	terminal_keys("5");
	terminal_await("[▏[](…|org).*StockLedger.rebalanceShelves\\(…\\)");
}

Test(language_screens, name_the_program_s_function_behind_native_work)
{
	open_recording("main python|validate_email|/srv/app.py|1|2 ~evaluate sre_match");
	terminal_await("100.0 .* sre_match ← validate_email");
}

Test(language_screens, show_every_frame_at_a_key)
{
	open_recording("main python|total|/srv/cart.py|1|2 ~evaluate");
	terminal_await("100.0 +100.0 .* total +cart.py");
	terminal_keys("F");
	terminal_await("100.0 +100.0 .* evaluate");
	terminal_keys("F");
	terminal_await_gone("evaluate");
}

Test(language_screens, show_a_function_s_lines_and_no_instructions)
{
	const char *path = scratch_write("cart.py", "def total(items):\n\treturn sum(items)\n");

	shell_ok("chmod 644 cart.py");
	open_recording(scratch_text("main python|total|%s|1|2 ~evaluate", path));
	terminal_await("total +cart.py");
	terminal_keys("3 a");
	terminal_await_cursor("100.0 .* 2 +return sum");
	terminal_await(" 1 +def total");
	cr_assert_null(strstr(terminal_screen(), "nstructions"));
}

Test(language_screens, say_why_there_is_no_source)
{
	open_recording("main python|total|<string>|1|2");
	terminal_await("total +<string>");
	terminal_keys("3 a");
	terminal_await("No source: this code was not loaded from a file");
	terminal_await_cursor("100.0 .* 2 ");
}
