#include <criterion/criterion.h>

#include "base/secrets.h"
#include "base/text.h"

static void assert_joins(const char *expected, char *const *arguments)
{
	AUTO_FREE char *line = secrets_join(arguments);

	cr_expect_str_eq(line, expected);
}

#define JOINS(expected, ...) assert_joins(expected, (char *[]){ __VA_ARGS__, NULL })

/* The words give the same line as arguments, as a shell's script, and when masked once more. */
static void assert_masks(const char *line, const char *expected)
{
	AUTO_FREE char *packed = text_format("run %s end", line);
	AUTO_FREE char *whole = text_format("run %s end", expected);
	AUTO_FREE char *masked = secrets_mask(packed), *again = secrets_mask(masked);
	AUTO_FREE char *scripted = text_format("sh -c %s", whole);
	size_t size = strlen(packed) + 1;

	cr_expect_str_eq(masked, whole);
	cr_expect_str_eq(again, whole);
	JOINS(scripted, "sh", "-c", packed);
	for (char *space; (space = memchr(packed, ' ', size));)
		*space = '\0';
	AUTO_FREE char *joined = secrets_join_packed(packed, size);

	cr_expect_str_eq(joined, whole);
}

Test(secrets, values_with_the_names_of_secrets_are_masked)
{
	static const char *const names[] = {
		"--password",	  "-password", "--secret-key",	"--db_passwd",	"--clientSecret",
		"--token",	  "--pass",    "--requirepass", "--access-key", "--APIKey",
		"-storepass",	  "--auth",    "--passWord",	"--password2",	"--oauth2-bearer",
		"--github-token", "--rootpw",  "--adminpass",	"--pgpass",	"--client-key-data",
	};

	array_for_each(name, names)
		for (const char *separator = "= "; *separator; separator++) {
			AUTO_FREE char *line = text_format("%s%ch;u&n,t=er2", *name, *separator);
			AUTO_FREE char *expected = text_format("%s%c***", *name, *separator);

			assert_masks(line, expected);
		}
	assert_masks("TOKEN=x PGPASSWORD=y SECRET_KEY_BASE=z HOME=/h",
		     "TOKEN=*** PGPASSWORD=*** SECRET_KEY_BASE=*** HOME=/h");
	assert_masks("-Dapi.key=x -Dpassword=y -Dkey=z", "-Dapi.key=*** -Dpassword=*** -Dkey=***");
	assert_masks("--env=DB_PASSWORD_PROD=x", "--env=DB_PASSWORD_PROD=***");
	assert_masks("-o user=a,password=x", "-o user=a,password=***");
	assert_masks("--password --token x", "--password --token ***");
	assert_masks("-d user[password]=x", "-d user[password]=***");
	assert_masks("aws configure set aws_secret_access_key x",
		     "aws configure set aws_secret_access_key ***");
	assert_masks("curl -sSu bob:x h", "curl -sSu *** h");
	assert_masks("--password -x-", "--password ***");
}

Test(secrets, ordinary_arguments_stay)
{
	static const char *const lines[] = {
		"--keyboard us --max-tokens 5 --author ann --monkey=1 --bypass 2 --tokenizer bpe",
		"--password-file /p --password-stdin a --no-password db --key-size=2 --sort-key 3",
		"-p 22 -u root -v secrets:/run auth:80 token.py key Token::parse --password= a",
		"http://h:8080/a@b?q=1&page=2 ssh://git@h/r http://[::1]:80/ redis://h:1,g:2",
		"-DUSE_TOKEN a.c --cookie-jar j",
		"me@h:/srv img:1@sha256:ab mysql -p db curl --user-agent x",
	};

	array_for_each(line, lines)
		assert_masks(*line, *line);
	JOINS("auth: worker  process", "auth: worker", "", "process");
}

Test(secrets, addresses_lose_their_passwords)
{
	assert_masks("postgres://ann:x@h:1/db", "postgres://ann:***@h:1/db");
	assert_masks("--to=redis://:p/a@s#s@h/0?u=a@b", "--to=redis://:***@h/0?u=a@b");
	assert_masks("amqp://a@b.org:123@h", "amqp://a@b.org:***@h");
	assert_masks("https://ghp_x@h/r.git", "https://***@h/r.git");
	assert_masks("https://h/?a=1&api_key=x&b=2&sig=y",
		     "https://h/?a=1&api_key=***&b=2&sig=***");
	assert_masks("ann:x@tcp(h:1)/db", "ann:***@tcp(h:1)/db");
	assert_masks("jdbc:sqlserver://h:1;password={a;b};x=1",
		     "jdbc:sqlserver://h:1;password=***;x=1");
	JOINS("a Server=h;Pwd=***;Port=1", "a", "Server=h;Pwd=two words;Port=1");
	JOINS("a host=h password=*** port=1", "a", "host=h password='a b' port=1");
	JOINS("a mysql://ann:***", "a", "mysql://ann:cut-sh");
}

Test(secrets, some_programs_take_them_by_a_letter)
{
	assert_masks("/bin/mysql -uann -px db", "/bin/mysql -uann -p*** db");
	assert_masks("redis-cli -p 1 -a x", "redis-cli -p 1 -a ***");
	assert_masks("curl -u ann:x --user ann:y", "curl -u *** --user ***");
}

Test(secrets, a_value_is_masked_whole)
{
	JOINS("a --password=*** b", "a", "--password=two 'words", "b");
	JOINS("a --password *** b", "a", "--password", "two\nlines", "b");
	JOINS("a -H Authorization: *** b", "a", "-H", "Authorization: Bearer x", "b");
	JOINS("a -H Cookie:*** b", "a", "-H", "Cookie:a=1; b=2", "b");
	JOINS("a {\"token\":***,\"n\":1}", "a", "{\"token\":\"x \\\" y\",\"n\":1}");
}

Test(secrets, scripts_and_titles_are_read_as_a_shell_would)
{
	static const char *const pairs[][2] = {
		{ "TOKEN='a b' run\t--fast", "TOKEN=*** run --fast" },
		{ "a --password \"b c\" --key d\\ e f", "a --password *** --key *** f" },
		{ "a --password='it'\\''s b' c", "a --password=*** c" },
		{ "curl -u a:b h | sort -u f", "curl -u *** h | sort -u f" },
		{ "a '--password=b c' d", "a '--password=***' d" },
		{ "a '--password' 'b c' d", "a '--password' *** d" },
		{ "a -H 'X-Api-Key: b c' d", "a -H 'X-Api-Key: ***' d" },
		{ "a -H Authorization: Basic b c", "a -H Authorization: *** c" },
		{ "a -H Cookie: b=1; c=2 d", "a -H Cookie: *** d" },
		{ "a \"{\\\"key\\\": \\\"b c\\\"}\" d", "a \"{\\\"key\\\": ***}\" d" },
		{ "open(password = 'b c', n=1)", "open(password = ***, n=1)" },
		{ "ALTER USER a PASSWORD 'b'", "ALTER USER a PASSWORD ***" },
	};

	array_for_each(pair, pairs) {
		AUTO_FREE char *title = text_copy((*pair)[0]);
		AUTO_FREE char *script = text_format("bash -lc %s", (*pair)[1]);

		JOINS((*pair)[1], title);
		JOINS(script, "bash", "-lc", title);
	}
	AUTO_FREE char *padded = secrets_join_packed("app: --token x\0\0\0", 17);

	cr_assert_str_eq(padded, "app: --token ***");
}
