#include "os/pmu_devices.h"

#include <dirent.h>
#include <unistd.h>

#include "base/file.h"

bool pmu_list_folder(const char *folder, bool as_paths, text_list *entries)
{
	struct dirent **found;
	int count = scandir(folder, &found, NULL, versionsort);

	if (count < 0)
		return false;
	for (int i = 0; i < count; i++) {
		const char *name = found[i]->d_name;

		if (as_paths && *name != '.')
			vector_push(entries, text_format("%s/%s", folder, name));
		else if (!as_paths && !strchr(name, '.'))
			vector_push(entries, text_copy(name));
		free(found[i]);
	}
	free(found);
	return true;
}

bool pmu_list_all(const char *root, text_list *folders)
{
	AUTO_FREE char *devices = text_format(PMU_DEVICES, root);

	return pmu_list_folder(devices, true, folders);
}

bool pmu_has_file(const char *folder, const char *name)
{
	AUTO_FREE char *path = text_format("%s/%s", folder, name);

	return !access(path, F_OK);
}

void pmu_list_cores(const char *root, text_list *cores)
{
	AUTO_TEXT_LIST text_list folders = { 0 };

	pmu_list_all(root, &folders);
	vector_for_each(folder, &folders)
		if (!strcmp(file_base_name(*folder), "cpu") || pmu_has_file(*folder, "cpus"))
			vector_push(cores, text_copy(*folder));
}

bool pmu_has_core_counters(const char *root)
{
	AUTO_TEXT_LIST text_list cores = { 0 };

	pmu_list_cores(root, &cores);
	return cores.count;
}
