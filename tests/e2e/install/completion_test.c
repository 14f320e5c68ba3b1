#include <criterion/criterion.h>

#include "support/terminal.h"

/* The kind of answer and the words, on one line. */
static void assert_offers(const char *words, const char *expected)
{
	cr_assert_str_eq(
		shell_ok("pitop --complete %s | cut -f1 | paste -sd' ' | tr -d '\\n'", words),
		expected, "after: %s", words);
}

Test(completion, follows_the_command_line)
{
	assert_offers("re", "files record report");
	assert_offers("report --f", "words --format --from --function");
	assert_offers("report --format ''", "words table csv json");
	assert_offers("export --form f", "words folded firefox");
	assert_offers("report --top 3 ''", "files");
	assert_offers("diff a ''", "files");
	assert_offers("record -ao ''", "files");
	assert_offers("record --backend p", "words perf ptrace");
	assert_offers("--disable g", "words gfc gpu");
	assert_offers("--set mem.enabled=", "words true false");
	assert_offers("--set pec.perfcounter1=page-f", "words page-faults");
	assert_offers("config ''", "words list get set path");
	assert_offers("config get gpp.samp", "words gpp.sampling_period_ms");
	assert_offers("config get mem.enabled ''", "words");
	assert_offers("config set general.output_type ''", "words file_system debug_output");
	assert_offers("record -d 1 -- ls --view ''", "command");
	assert_offers("report -- -", "files");
	assert_offers("--set nonsense= --nonsense --set nonsense=", "words");
}

Test(completion, offers_what_the_help_lists)
{
	shell_ok("for command in '' $(pitop --complete '' | sed 1d | cut -f1); do "
		 "pitop $command --help | sed -n 's/^  .... *\\(--[a-z-]*\\) .*/\\1/p' >listed && "
		 "pitop --complete $command -- | cut -f1 | grep -e '^--.' >offered && "
		 "diff listed offered >&2 || exit; done");
	cr_assert_str_eq(shell_ok("pitop --complete config get '' | sed 1d | cut -f1"),
			 shell_ok("pitop config list | cut -d= -f1"));
	cr_assert_str_eq(shell_ok("pitop --complete report --view '' | sed 1d | cut -f1"),
			 shell_ok("pitop report --help | sed '1,/^Views:/d' | awk '{ print $1 }'"));
}

Test(completion, names_processes_safely)
{
	struct job job =
		job_start("printf 'a\\tb\\033[m\\nc' >/proc/$$/comm; echo named; sleep 60");

	job_await_output(&job, "named");
	cr_assert(strstr(shell_ok("pitop --complete -p 1,%d", job.pid),
			 scratch_text("words\t1,\n%d\ta?b?[m c\n", job.pid)));
}

/* What follows the Tab shows whether the shell put a space after the word. */
static void assert_completes(const char *typed, const char *expected)
{
	terminal_type(scratch_text("%s\tZ", typed));
	terminal_await("^> %sZ *$", expected);
	terminal_keys("C-u C-l");
	terminal_await_gone("Z");
}

static void try_in_shell(void)
{
	scratch_write("my run.pitop", "");
	scratch_write("folder/inner.ini", "");
	terminal_await("^>");
	assert_completes("pitop rep", "pitop report ");
	assert_completes("pitop report my", "pitop report my\\\\ run.pitop ");
	assert_completes("pitop report my\\ r", "pitop report my\\\\ run.pitop ");
	assert_completes("pitop report --vi", "pitop report --view ");
	assert_completes("pitop report --view summ", "pitop report --view summary ");
	assert_completes("pitop export --format=pp", "pitop export --format=pprof ");
	assert_completes("pitop --settings=fol", "pitop --settings=folder/");
	assert_completes("pitop --settings folder/i", "pitop --settings folder/inner.ini ");
	assert_completes("pitop --enable mem,wa", "pitop --enable mem,wait ");
	assert_completes("pitop --set mem.ena", "pitop --set mem.enabled=");
	assert_completes("pitop --set=mem.enabled=t", "pitop --set=mem.enabled=true ");
	assert_completes("pitop events p5:iexecv", "pitop events p5:iexecv ");
	assert_completes("pitop record -d 1 -- without_pe", "pitop record -d 1 -- without_perf ");
	assert_completes("pitop --set a=b -- pitop doc", "pitop --set a=b -- pitop doctor ");
}

static const char *script_for(const char *shell_name)
{
	return scratch_keep(
		realpath(scratch_text("packaging/completions/pitop.%s", shell_name), NULL));
}

Test(completion, works_in_bash)
{
	if (shell("test -e /usr/share/bash-completion/bash_completion").status)
		cr_skip_test("bash-completion is not installed");
	scratch_write(".bashrc", scratch_text(". /usr/share/bash-completion/bash_completion\n"
					      ". '%s'\nPS1='> '\n",
					      script_for("bash")));
	terminal_start(100, 20, "HOME=$PWD INPUTRC=/dev/null bash --rcfile .bashrc");
	try_in_shell();
}

Test(completion, works_in_zsh)
{
	if (shell("command -v zsh").status)
		cr_skip_test("zsh is not installed");
	shell_ok("mkdir .functions && cp '%s' .functions/_pitop", script_for("zsh"));
	scratch_write(".zshrc",
		      "fpath=(~/.functions $fpath)\nautoload -U compinit\ncompinit -u -D\n"
		      "bindkey -e\nPS1='> '\n");
	terminal_start(100, 20, "HOME=$PWD ZDOTDIR=$PWD zsh --no-global-rcs");
	try_in_shell();
}
