#include "config/settings_file.h"

#include <glob.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/errors.h"
#include "support/scratch.h"
#include "support/settings.h"

static struct settings settings;
static text_list warnings;

static struct error *load_path(const char *path)
{
	text_list_free(&warnings);
	return settings_load(&settings, samplers_options(), path, &warnings);
}

static struct error *load(const char *text)
{
	return load_path(scratch_write("s.ini", text));
}

static struct error *save(const char *path, const char *key, const char *value)
{
	return settings_save_value(samplers_options(), path,
				   settings_option_lookup(samplers_options(), key), value, NULL);
}

static void assert_one_warning(const char *words)
{
	cr_assert_eq(warnings.count, 1, "%zu warnings", warnings.count);
	cr_assert_not_null(strstr(warnings.items[0], words), "%s", warnings.items[0]);
}

/* Latin-1 text as UTF-16. */
static const char *write_wide(const char *name, const char *text, bool big_endian, bool mark)
{
	char bytes[512] = { 0 };
	size_t size = mark ? 2 : 0;

	if (mark) {
		bytes[big_endian] = '\xff';
		bytes[!big_endian] = '\xfe';
	}
	for (; *text; size += 2)
		bytes[size + big_endian] = *text++;
	return scratch_write_bytes(name, bytes, size);
}

Test(settings_file, reads_the_forms_that_people_save)
{
	static const char *const forms[] = {
		"[irq]\nenabled=true\n[general]\nfile_prefix=a #\n",
		"[IRQ]\nEnabled=YES\n[General]\nFILE_PREFIX=a #",
		"  [ irq ]  \n\thidden = 0\n\tenabled = on \n[general]\n   file_prefix  =  a #  \n",
		"; one\n# two\n[irq] ; x\nenabled=1\t; x\n[general] # x\nfile_prefix=a #;x=y\n",
		"[irq]\r\nenabled=true\r\n[general]\r\nfile_prefix=a #\r\nend\r\n\x1a",
		"[irq]\renabled=true\r[general]\rfile_prefix=a #\rEND",
		"\xef\xbb\xbf[irq]\nenabled=\xc2\xa0true\n; caf\xe9\n[general]\nfile_prefix=a #",
		"[irq]\nenabled: \"true\"\nend\n[general]\nfile_prefix='a #' ; x\n",
	};

	array_for_each(form, forms) {
		assert_ok(load(*form));
		cr_assert(settings.samplers[sampler_named("irq")].enabled, "%s", *form);
		cr_assert_str_eq(settings.general.file_prefix, "a #");
		cr_assert_eq(warnings.count, 0, "%s", *form);
	}
}

Test(settings_file, reads_and_keeps_utf16)
{
	for (int kind = 0; kind < 2; kind++) {
		const char *path =
			write_wide("s.ini", "[general]\r\nfile_prefix=caf\xe9\r\n", kind, true);
		size_t size, expected_size;

		assert_ok(load_path(path));
		cr_assert_str_eq(settings.general.file_prefix, "caf\xc3\xa9");
		assert_ok(save(path, "general.version", "\xc3\xbc"));
		const char *expected = scratch_read(
			write_wide("e.ini", "[general]\r\nfile_prefix=caf\xe9\r\nversion=\xfc\r\n",
				   kind, true),
			&expected_size);
		const char *saved = scratch_read(path, &size);

		cr_assert(size == expected_size && !memcmp(saved, expected, size), "kind %d", kind);
	}
}

Test(settings_file, refuses_other_wide_encodings_and_says_how_to_save)
{
	static const char utf32[] = "\xff\xfe\0\0;\0\0\0\n\0\0\0";
	static const char advice[] = "byte-order mark, or it is damaged; save it as UTF-8";

	assert_fails(load_path(write_wide("le.ini", "[irq]\nenabled=1\n", false, false)), advice);
	assert_fails(load_path(write_wide("be.ini", "[irq]\nenabled=1\n", true, false)), advice);
	assert_fails(load_path(scratch_write_bytes("32.ini", utf32, sizeof(utf32) - 1)), advice);
}

Test(settings_file, reads_long_lines_whole)
{
	assert_ok(load(scratch_text("; %05000d=1\n[general]\nsave_file_location=/%03000d ;%09000d\n"
				    "%0900d=1\n",
				    1, 2, 3, 4)));
	cr_assert_str_eq(settings.general.save_file_location, scratch_text("/%03000d", 2));
	assert_one_warning("s.ini:4: unknown setting");
	assert_fails(load(scratch_text("[general]\ndebug_port=/%05000d", 1)), "up to 4095 bytes");
}

Test(settings_file, a_wrong_value_names_file_line_and_range)
{
	assert_fails(load("[irq]\renabled=1\r\n\n[mem]\nsampling_period_ms=100\n"),
		     "s.ini:5: mem.sampling_period_ms: '100' is not allowed; expected a whole "
		     "number from 250 to 999999 ms");
	cr_assert_not(settings.samplers[sampler_named("irq")].enabled);
	assert_fails(load("[mem]\nenabled=0 # for now\n"), "a comment after a value starts with ;");
	assert_fails(load("[mem]\nenabled\n"), "s.ini:2: expected [section], key=value");
	assert_fails(load("\n[mem\nenabled=1\n"), "s.ini:2: expected");
	assert_fails(load("[mem] enabled=0\n"), "s.ini:1: expected");
}

Test(settings_file, warns_and_goes_on)
{
	assert_ok(load("[mem]\nenabeld=0\n"));
	assert_one_warning("s.ini:2: unknown setting 'mem.enabeld'; did you mean mem.enabled?");
	assert_ok(load("[general]\nsave_file_location=D:\\runs\\\nfile_prefix=x\n"));
	assert_one_warning("Windows path");
	cr_assert_str_empty(settings.general.save_file_location);
	cr_assert_str_eq(settings.general.file_prefix, "x");
	assert_ok(load("[gpp]\nenabled=false\n"));
	assert_one_warning("always on");
	cr_assert(settings.samplers[sampler_named("gpp")].enabled);
	assert_ok(load("[mem]\nenabled=1\nenabled=0\n"));
	assert_one_warning("also set on line 2");
	cr_assert_not(settings.samplers[sampler_named("mem")].enabled);
	assert_ok(load("enabled=1\n"));
	assert_one_warning("before the first [section]");
}

Test(settings_file, what_is_not_a_settings_file_is_refused)
{
	assert_fails(load_path("/dev/zero"), "larger than");
	assert_fails(load_path(scratch_folder()), "directory");
	assert_fails(load_path(scratch_write_bytes("s.ini", "[mem]\nenabled=0\0\n", 17)),
		     "not a text file");
	assert_fails(load_path(scratch_write_bytes("s.ini", "\xff\xfe[\0m", 5)), "damaged");
	cr_assert_eq(mkfifo(scratch_path("fifo"), 0600), 0);
	assert_ok(load_path(scratch_path("fifo")));
	assert_fails(save(scratch_path("fifo"), "mem.enabled", "0"), "not a regular file");
}

Test(settings_file, only_the_default_file_may_be_missing)
{
	setenv("HOME", "/home/ada", true);
	setenv("XDG_CONFIG_HOME", "", true);
	AUTO_FREE char *path = settings_default_path();

	cr_assert_str_eq(path, "/home/ada/.config/pitop/settings.ini");
	setenv("XDG_CONFIG_HOME", scratch_path("new"), true);
	assert_ok(load_path(NULL));
	cr_assert_eq(warnings.count, 0);
	assert_fails(load_path(scratch_path("none.ini")), "none.ini: No such file");
	assert_ok(save(NULL, "irq.enabled", "yes"));
	cr_assert_str_eq(scratch_read(scratch_path("new/pitop/settings.ini"), NULL),
			 "[irq]\nenabled=true\n");
}

Test(settings_file, saving_changes_one_value_and_no_other_byte)
{
	static const struct {
		const char *before, *after;
	} cases[] = {
		{ "; a\n[MEM]\n  Enabled = on\t; b\nx=1\nend",
		  "; a\n[MEM]\n  Enabled = false\t; b\nx=1\nend" },
		{ "[mem]\nenabled=\"wrong\";b", "[mem]\nenabled=\"false\";b" },
		{ "[mem]\nenabled=1\nenabled=1\n", "[mem]\nenabled=1\nenabled=false\n" },
		{ "[mem]\r\n\tx=1 ; b\r\n\r\n; c\r\n[pri]",
		  "[mem]\r\n\tx=1 ; b\r\n\tenabled=false\r\n\r\n; c\r\n[pri]" },
		{ "\xef\xbb\xbf[mem]", "\xef\xbb\xbf[mem]\nenabled=false" },
		{ "[pri]\rx=\xe9\rend\r; b", "[pri]\rx=\xe9\r\r[mem]\renabled=false\rend\r; b" },
		{ "[pri]\nx=1", "[pri]\nx=1\n\n[mem]\nenabled=false\n" },
	};

	array_for_each(item, cases) {
		const char *path = scratch_write("s.ini", item->before);

		assert_ok(save(path, "mem.enabled", "No"));
		cr_assert_str_eq(scratch_read(path, NULL), item->after);
	}
}

Test(settings_file, a_refused_save_leaves_the_file_untouched)
{
	const char *text = "[mem]\nenabled=1\n", *wrong = "[pri]\nenabled=perhaps\n";
	const char *path = scratch_write("s.ini", text);

	assert_fails(save(path, "mem.sampling_period_ms", "1"), "from 250");
	assert_fails(save(path, "gpp.enabled", "false"), "always on");
	assert_fails(save(path, "general.file_prefix", "a ;b"), "would not be read back");
	assert_fails(save(path, "general.file_prefix", "\"a\""), "would not be read back");
	assert_fails(save(path, "general.file_prefix", "a\n[mem]"), "control character");
	cr_assert_str_eq(scratch_read(path, NULL), text);
	scratch_write("s.ini", wrong);
	assert_fails(save(path, "mem.enabled", "0"), "s.ini:2: pri.enabled");
	cr_assert_str_eq(scratch_read(path, NULL), wrong);
}

Test(settings_file, saving_keeps_links_mode_and_owner)
{
	const char *real = scratch_write("dotfiles/real.ini", "");
	const char *link = scratch_path("link.ini");
	uid_t owner = geteuid() ? geteuid() : 4321;
	struct stat status;
	glob_t litter;

	cr_assert(!symlink("dotfiles/real.ini", link) && !chmod(real, 0640));
	cr_assert_eq(chown(real, owner, -1), 0);
	assert_ok(save(link, "general.save_file_location", "~/runs"));
	cr_assert_str_eq(scratch_read(real, NULL), "[general]\nsave_file_location=~/runs\n");
	cr_assert(!lstat(link, &status) && S_ISLNK(status.st_mode));
	cr_assert(!stat(real, &status) && (status.st_mode & 0777) == 0640);
	cr_assert_eq(status.st_uid, owner);
	cr_assert_eq(glob(scratch_path("dotfiles/.p*"), 0, NULL, &litter), GLOB_NOMATCH);
}

Test(settings_file, programs_that_save_at_once_lose_nothing)
{
	const char *path = scratch_path("s.ini");
	int status;

	for (sampler_id id = 0; id < SAMPLER_COUNT; id++)
		if (!fork())
			_exit(!!save(path, scratch_text("%s.hidden", sampler_type_of(id)->id),
				     "1"));
	while (wait(&status) > 0)
		cr_assert_eq(status, 0);
	assert_ok(load_path(path));
	for (sampler_id id = 0; id < SAMPLER_COUNT; id++)
		cr_assert(settings.samplers[id].hidden, "%s", sampler_type_of(id)->id);
}

Test(settings_file, an_unknown_event_stops_only_an_enabled_sampler)
{
	assert_ok(load("[pec]\nperfcounter1=ELSEWHERE_ONLY\n"));
	assert_one_warning("s.ini:2: pec.perfcounter1: unknown trace point");
	assert_fails(save(scratch_path("s.ini"), "pec.enabled", "true"), "s.ini:2");
	assert_ok(save(scratch_path("s.ini"), "pec.perfcounter1", ""));
	assert_fails(load("[pec]\nperfcounter1=page-fualts\nenabled=1\n"), "mean page-faults");
	assert_fails(load("[pec]\nperfcounter1=999\n"), "s.ini:2: pec.perfcounter1: arm11 has no");
	assert_fails(save(scratch_path("new.ini"), "pec.perfcounter1", "page-fualts"), "unknown");
}

Test(settings_file, a_counter_may_come_before_its_catalog)
{
	const char *catalog = scratch_write("chip/events", "event:0x99 name:MINE : x\n");

	assert_ok(load(scratch_text("[pec]\nenabled=1\nperfcounter1=MINE\nperfcounter2=0x99\n"
				    "catalog=%s\n",
				    catalog)));
	cr_assert_eq(warnings.count, 0);
	assert_fails(load("[pec]\nenabled=1\ncatalog=/no/such\n"), "s.ini:3: pec.catalog");
}

Test(settings_file, ordinary_settings_do_not_load_libpfm)
{
	assert_ok(load("[pec]\nenabled=1\nperfcounter1=0\nperfcounter2=cycles:u\n"
		       "[l2i]\nl2perfcounter1=11\n"));
	cr_assert_null(strstr(scratch_read("/proc/self/maps", NULL), "libpfm"));
}
