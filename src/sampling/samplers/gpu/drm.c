#include "sampling/samplers/gpu/drm.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* A driver may give any of these for each region. The first that it gives is used. */
static const char *const memory_keys[] = { "drm-resident-", "drm-memory-", "drm-total-" };

struct fdinfo {
	const char *driver, *slot;
	bool has_id;
	uint64_t bytes[ARRAY_SIZE(memory_keys)];
	bool has_bytes[ARRAY_SIZE(memory_keys)];
};

void drm_scan(struct drm *drm, const char *root, const id_vector *pids)
{
	AUTO_VECTOR id_vector fds = { 0 };

	drm->descriptors.count = 0;
	vector_for_each(pid, pids) {
		fds.count = 0;
		file_list_numbers(&fds, "%s/proc/%u/fd", root, *pid);
		vector_for_each(fd, &fds) {
			AUTO_FREE char *link = text_format("%s/proc/%u/fd/%u", root, *pid, *fd);
			char start[16] = "";

			if (readlink(link, start, sizeof(start) - 1) > 0 &&
			    (text_starts_with(start, "/dev/dri/") ||
			     text_starts_with(start, "/dev/accel/")))
				vector_push(&drm->descriptors,
					    (struct drm_descriptor){ *pid, *fd });
		}
	}
}

static struct drm_engine *find_engine(struct drm_client *client, const char *name)
{
	for (size_t i = 0; i < client->engine_count; i++)
		if (!strcmp(client->engines[i].name, name))
			return &client->engines[i];
	return NULL;
}

/* The engine that the key names after the prefix; NULL if it has another prefix. */
static struct drm_engine *engine_in(struct drm_client *client, const char *key, const char *prefix)
{
	if (!text_starts_with(key, prefix))
		return NULL;
	struct drm_engine *engine = find_engine(client, key + strlen(prefix));

	if (engine || client->engine_count == DRM_MAX_ENGINES)
		return engine;
	engine = &client->engines[client->engine_count++];
	*engine = (struct drm_engine){ .capacity = 1, .share = GPU_NOT_KNOWN };
	text_set(engine->name, sizeof(engine->name), key + strlen(prefix));
	return engine;
}

static void parse_memory(struct fdinfo *info, const char *key, uint64_t number, const char *unit)
{
	unsigned int shift = strstr(unit, "KiB") ? 10 : strstr(unit, "MiB") ? 20 : 0;

	for (size_t i = 0; i < ARRAY_SIZE(memory_keys); i++) {
		if (text_starts_with(key, memory_keys[i]) && !strstr(key, "-cycles-")) {
			info->bytes[i] += number << shift;
			info->has_bytes[i] = true;
		}
	}
}

static void parse_line(struct fdinfo *info, struct drm_client *client, const char *key,
		       const char *value)
{
	char *unit;
	uint64_t number = strtoull(value, &unit, 10);
	struct drm_engine *engine;

	if (!strcmp(key, "drm-driver")) {
		info->driver = value;
	} else if (!strcmp(key, "drm-pdev")) {
		info->slot = value;
	} else if (!strcmp(key, "drm-client-id")) {
		client->id = number;
		info->has_id = true;
	} else if ((engine = engine_in(client, key, "drm-engine-capacity-"))) {
		engine->capacity = MAX(number, 1);
	} else if ((engine = engine_in(client, key, "drm-engine-"))) {
		engine->busy_ns = number;
		engine->has_time = true;
	} else if ((engine = engine_in(client, key, "drm-cycles-"))) {
		engine->cycles = number;
	} else if ((engine = engine_in(client, key, "drm-total-cycles-"))) {
		engine->total_cycles = number;
	} else {
		parse_memory(info, key, number, unit);
	}
}

/* Without a client's id, its descriptors could not be told from other clients'. */
static bool read_client(const char *root, struct drm_descriptor from, struct drm_client *client)
{
	AUTO_FREE char *text = file_read_text("%s/proc/%u/fdinfo/%u", root, from.pid, from.fd);
	struct fdinfo info = { 0 };

	*client = (struct drm_client){ .pid = from.pid, .memory_kb = GPU_NOT_KNOWN };
	for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
		const char *key = strsep(&value, ":");

		if (value)
			parse_line(&info, client, key, value + strspn(value, " \t"));
	}
	if (!info.driver || !info.has_id)
		return false;
	snprintf(client->device, sizeof(client->device), "%s%s%s", info.driver,
		 info.slot ? " " : "", info.slot ?: "");
	for (size_t i = ARRAY_SIZE(memory_keys); i--;)
		if (info.has_bytes[i])
			client->memory_kb = (int64_t)(info.bytes[i] / 1024);
	return true;
}

static struct drm_client *find_client(const drm_client_vector *clients,
				      const struct drm_client *like)
{
	vector_for_each(client, clients)
		if (client->id == like->id && !strcmp(client->device, like->device))
			return client;
	return NULL;
}

static void compare_engine(struct drm_engine *now, const struct drm_engine *before, uint64_t span)
{
	/* A driver's counts may step back for a while. The larger value stands until then. */
	now->busy_ns = MAX(now->busy_ns, before->busy_ns);
	now->cycles = MAX(now->cycles, before->cycles);
	if (now->has_time)
		now->share = (double)(now->busy_ns - before->busy_ns) / (double)span;
	else if (now->total_cycles > before->total_cycles && before->total_cycles)
		now->share = (double)(now->cycles - before->cycles) /
			     (double)(now->total_cycles - before->total_cycles);
	else
		return;
	now->share /= (double)now->capacity;
}

/* Some drivers list an engine only once it has been used. */
static void compare_client(struct drm_client *now, struct drm_client *before, uint64_t span)
{
	for (struct drm_engine *engine = now->engines; engine < now->engines + now->engine_count;
	     engine++)
		compare_engine(engine,
			       find_engine(before, engine->name) ?: &(struct drm_engine){ 0 },
			       span);
}

/* The share of one engine that all of a process's clients of the device took together. */
static double engine_share(const struct drm *drm, const struct drm_client *like, const char *name)
{
	double share = 0;

	vector_for_each(client, &drm->clients) {
		const struct drm_engine *engine =
			client->pid == like->pid && !strcmp(client->device, like->device) ?
				find_engine(client, name) :
				NULL;

		if (engine && engine->share > 0)
			share += engine->share;
	}
	return share;
}

static void add_uses(const struct drm *drm, uint64_t span, gpu_use_vector *uses)
{
	vector_for_each(client, &drm->clients) {
		struct gpu_use *use = gpu_use_of(uses, client->pid, client->device);

		use->span = span;
		if (client->memory_kb != GPU_NOT_KNOWN)
			use->memory_kb = MAX(use->memory_kb, 0) + client->memory_kb;
		for (size_t i = 0; i < client->engine_count; i++) {
			if (client->engines[i].share < 0)
				continue;
			double share = engine_share(drm, client, client->engines[i].name);

			use->busy = MAX(use->busy, share);
		}
	}
}

void drm_read(struct drm *drm, const char *root, gpu_use_vector *uses)
{
	AUTO_VECTOR drm_client_vector earlier = drm->clients;
	uint64_t now = clock_now(), span = now - drm->read_at;
	struct drm_client client;

	drm->clients = (drm_client_vector){ 0 };
	drm->read_at = now;
	vector_for_each(descriptor, &drm->descriptors) {
		if (!read_client(root, *descriptor, &client))
			continue;
		struct drm_client *before = find_client(&earlier, &client);
		struct drm_client *twin = find_client(&drm->clients, &client);

		if (before)
			compare_client(&client, before, span);
		/* A shared client stays with the process that it was first seen in. */
		if (!twin)
			vector_push(&drm->clients, client);
		else if (before && before->pid == client.pid)
			twin->pid = client.pid;
	}
	add_uses(drm, span, uses);
}

void drm_free(struct drm *drm)
{
	vector_free(&drm->descriptors);
	vector_free(&drm->clients);
}
