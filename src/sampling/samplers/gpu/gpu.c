/* Each process's share of a GPU, and its graphics memory. */
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "os/proc.h"
#include "sampling/samplers/common/level.h"
#include "sampling/samplers/gpu/drm.h"
#include "sampling/samplers/gpu/nvml.h"
#include "sampling/samplers/samplers.h"

/* A whole system has too many descriptors to go through at every poll. */
#define SYSTEM_SCAN_PERIOD (3 * NS_PER_SECOND)

struct gpu {
	struct sampler sampler;
	struct drm drm;
	bool has_drm;
	struct nvml *nvml; /* or NULL */
	uint64_t next_scan;
	VECTOR(struct level) memories; /* those that are open */
};

static struct error *gpu_start(struct sampler *self)
{
	struct gpu *gpu = container_of(self, struct gpu, sampler);
	AUTO_TEXT_LIST text_list devices = { 0 };
	AUTO_ERROR struct error *failure = nvml_open(self->host->root, &gpu->nvml);

	file_list_matches(&devices, "%s/sys/class/{drm/card,drm/renderD,accel/accel}*",
			  self->host->root);
	gpu->has_drm = devices.count;
	if (!gpu->has_drm && !gpu->nvml)
		return error_new("%s", failure ? failure->message :
						 "this machine has no DRM device and no NVML");
	sampler_describe(self, "%s%s%s", gpu->has_drm ? "DRM drivers that keep statistics" : "",
			 gpu->has_drm && gpu->nvml ? ", and " : "", gpu->nvml ? "NVML" : "");
	if (failure)
		sampler_describe(self, "DRM drivers that keep statistics; %.*s",
				 (int)strcspn(failure->message, "\n"), failure->message);
	return NULL;
}

/* Takes the series's level out of those that were open, or gives a fresh one. */
static struct level take_memory(struct gpu *gpu, uint32_t series)
{
	for (size_t i = 0; i < gpu->memories.count; i++) {
		struct level level = gpu->memories.items[i];

		if (level.series == series) {
			vector_remove(&gpu->memories, i);
			return level;
		}
	}
	return (struct level){ 0 };
}

/* Returns the level of its memory, which may not be open. */
static struct level write_use(struct gpu *gpu, const struct gpu_use *use, uint64_t now)
{
	struct sampler *self = &gpu->sampler;
	struct level memory = { 0 };
	struct proc_stat stat;

	if (!proc_read_stat(self->host->root, (struct task_id){ use->pid, use->pid }, &stat))
		return memory;
	AUTO_FREE char *pid = text_format("%u", use->pid);
	AUTO_FREE char *started = text_format("%" PRIu64, stat.start_ticks);
	struct series_description series = { "busy",
					     "ns",
					     SERIES_AMOUNT,
					     { { "pid", pid },
					       { "name", stat.name },
					       { "started", started },
					       { "device", use->device } } };

	if (use->busy >= 0)
		sampler_point(self, sampler_series(self, &series), now, use->span,
			      llround(use->busy * (double)use->span));
	if (use->memory_kb == GPU_NOT_KNOWN)
		return memory;
	series.name = "memory";
	series.unit = "kB";
	series.kind = SERIES_LEVEL;
	memory = take_memory(gpu, sampler_series(self, &series));
	level_set(self, &memory, &series, now, use->memory_kb);
	return memory;
}

static struct error *gpu_poll(struct sampler *self, enum poll_reason reason)
{
	struct gpu *gpu = container_of(self, struct gpu, sampler);
	const struct target *target = self->host->target;
	bool whole_system = target->kind == TARGET_SYSTEM, last = reason != POLL_DUE;
	AUTO_VECTOR gpu_use_vector uses = { 0 };
	AUTO_VECTOR id_vector pids = { 0 };
	typeof(gpu->memories) memories = { 0 };

	if (gpu->has_drm && clock_now() >= gpu->next_scan) {
		target_list_processes(target, self->host->root, &pids);
		drm_scan(&gpu->drm, self->host->root, &pids);
		gpu->next_scan = whole_system ? clock_now() + SYSTEM_SCAN_PERIOD : 0;
	}
	drm_read(&gpu->drm, self->host->root, &uses);
	if (gpu->nvml)
		nvml_read(gpu->nvml, last, &uses);
	vector_for_each(use, &uses) {
		if (!whole_system && !id_vector_contains(&target->processes, use->pid))
			continue;
		struct level memory = write_use(gpu, use, gpu->drm.read_at);

		if (last)
			level_end(self, &memory, gpu->drm.read_at);
		if (memory.open)
			vector_push(&memories, memory);
	}
	vector_for_each(unused, &gpu->memories)
		level_end(self, unused, gpu->drm.read_at);
	vector_free(&gpu->memories);
	gpu->memories = memories;
	/* The levels have ended with the file, and start again in the next. */
	if (last)
		self->next_poll = 0;
	return NULL;
}

static void gpu_stop(struct sampler *self)
{
	struct gpu *gpu = container_of(self, struct gpu, sampler);

	drm_free(&gpu->drm);
	nvml_close(gpu->nvml);
	vector_free(&gpu->memories);
}

extern const struct track_view gpu_view;

const struct sampler_type gpu_sampler = {
	.id = "gpu",
	.name = "GPU sampler",
	.summary = "Reads each process's GPU load and graphics memory.",
	.about = "How busy each process keeps a GPU's busiest engine, and its graphics memory.",
	.source = "The statistics of DRM drivers in /proc/PID/fdinfo, and NVIDIA's NVML where that "
		  "library is installed.",
	.cost = "A look at each open descriptor of the target in each period; for the whole "
		"system, every three seconds.",
	.needs = "A driver that keeps such statistics, as amdgpu, i915 and xe do. Other users' "
		 "processes need root.",
	.options = { READING_PERIOD("gpu", "250") },
	.views = { &gpu_view },
	.size = sizeof(struct gpu),
	.start = gpu_start,
	.poll = gpu_poll,
	.stop = gpu_stop,
};
