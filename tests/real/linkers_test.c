/* The stubs of other linkers, which write no unwind table for them. */
#ifdef __x86_64__

#include <criterion/criterion.h>

#include "support/process.h"
#include "support/stepper.h"

static void assert_unwinds(const char *flags)
{
	shell_ok("gcc -D_GNU_SOURCE -O2 -pthread -Wl,-z,lazy %s %s -o stepped", flags,
		 (char *)scratch_keep(realpath("tests/programs/stepped.c", NULL)));
	assert_steps_unwind(scratch_path("stepped"));
}

Test(stubs, of_lld_lead_to_their_caller)
{
	assert_unwinds("-fuse-ld=lld");
}

Test(stubs, of_lld_with_branch_tracking_lead_to_their_caller)
{
	assert_unwinds("-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt 2>/dev/null");
}

Test(stubs, of_mold_lead_to_their_caller)
{
	assert_unwinds("-fuse-ld=mold");
}

Test(stubs, of_gold_lead_to_their_caller)
{
	assert_unwinds("-fuse-ld=gold");
}

#endif
