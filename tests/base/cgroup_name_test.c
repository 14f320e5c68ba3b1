#include "base/cgroup_name.h"

#include <criterion/criterion.h>

#include "support/scratch.h"

#define ID "3f4e5d6c7b8a9f0e1d2c3b4a5f6e7d8c9b0a1f2e3d4c5b6a7f8e9d0c1b2a3f4e"

static const char *unit_of(const char *path)
{
	struct cgroup_unit unit = cgroup_unit_of(path);

	return scratch_text("%.*s", unit.length, unit.text);
}

Test(cgroup_name, finds_the_unit_or_the_container)
{
	cr_assert_str_eq(unit_of("/system.slice/nginx.service/workers"), "nginx.service");
	cr_assert_str_eq(unit_of("/user.slice/user@1000.service/app.slice/vim.scope"), "vim.scope");
	cr_assert_str_eq(unit_of("/system.slice/docker-" ID ".scope/init.scope"), "3f4e5d6c7b8a");
	cr_assert_str_eq(unit_of("/kubepods/burstable/pod12-ab/" ID), "3f4e5d6c7b8a");
	cr_assert_str_eq(unit_of("/system.slice"), "");
	cr_assert_str_eq(unit_of("/"), "");
}

Test(cgroup_name, matches_whole_components_only)
{
	static const char *const matching[] = { "/",
						"/system.slice/",
						"system.slice",
						"nginx",
						"nginx.service",
						"nginx.service/workers",
						"/sys/fs/cgroup/system.slice/nginx.service" };
	static const char *const others[] = { "", "/system", "/nginx.service", "ngin", "work" };

	array_for_each(typed, matching)
		cr_assert(cgroup_is_within("/system.slice/nginx.service/workers", *typed), "%s",
			  *typed);
	array_for_each(typed, others)
		cr_assert_not(cgroup_is_within("/system.slice/nginx.service/workers", *typed), "%s",
			      *typed);
	cr_assert(cgroup_is_within("/docker/" ID, "3f4e5d6c7b8a"));
	cr_assert_not(cgroup_is_within("/docker/" ID, "4e5d6c7b8a"));
	cr_assert_not(cgroup_is_within("", "/"));
}
