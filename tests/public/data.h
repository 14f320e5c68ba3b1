/* The folder of other people's files that `make test-public` was given. */
#pragma once

#include <criterion/criterion.h>
#include <stdlib.h>

#include "support/scratch.h"

static inline const char *public_path(const char *name)
{
	const char *folder = getenv("PITOP_PUBLIC_DATA");

	cr_assert_not_null(folder, "run these tests with: make test-public DATA=FOLDER");
	return scratch_text("%s/%s", folder, name);
}
