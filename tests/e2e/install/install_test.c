#include <criterion/criterion.h>

#include "support/report.h"

/*
 * It takes what was built as it is, and whatever the make that runs the tests was told is dropped.
 */
static void make(const char *target)
{
	const char *build = scratch_keep(realpath(built_path(""), NULL));

	shell_ok("env -i PATH=\"$PATH\" make -s -C '%s' BUILD='%s' -o '%s/pitop' "
		 "-o '%s/pitop-settings.5' DESTDIR=\"$PWD/a stage\" PREFIX=/opt/tools %s",
		 (char *)scratch_keep(realpath(".", NULL)), build, build, build, target);
}

static const char *installed(void)
{
	return shell_ok("cd 'a stage' && find . ! -type d -printf '%%P %%m\\n' | sort");
}

Test(install, puts_each_file_in_its_place_and_uninstalls_to_nothing)
{
	shell_ok("mkdir -p 'a stage/opt/tools/bin' && install /dev/null 'a "
		 "stage/opt/tools/bin/other'");
	make("install");
	cr_assert_str_eq(installed(), "opt/tools/bin/other 755\n"
				      "opt/tools/bin/pitop 755\n"
				      "opt/tools/share/bash-completion/completions/pitop 644\n"
				      "opt/tools/share/man/man1/pitop.1 644\n"
				      "opt/tools/share/man/man5/pitop-settings.5 644\n"
				      "opt/tools/share/zsh/site-functions/_pitop 644\n");
	make("uninstall");
	cr_assert_str_eq(installed(), "opt/tools/bin/other 755\n");
}

Test(install, the_installed_program_has_its_catalogs_and_profiles)
{
	make("install");
	shell_ok("mv 'a stage/opt/tools' moved");
	cr_assert(strstr(shell_ok("moved/bin/pitop events --catalog p5 iexecv"), "V pipe"));
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("moved/bin/pitop record -o loop.pitop -d 0.5 -- sh -c 'while :; do :; done'");
	struct csv threads = csv_parse(
		shell_ok("moved/bin/pitop report loop.pitop --view threads --format csv"));

	cr_assert_str_eq(csv_text(threads, "thread", "sh", "process"), "sh", "%s", threads.text);
}
