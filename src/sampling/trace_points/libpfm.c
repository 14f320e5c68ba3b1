#include "sampling/trace_points/libpfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <strings.h>

#include "sampling/trace_points/pmu.h"
#include "sampling/trace_points/suggest.h"

/* pfm_perf_encode_arg_t, whose header brings a second definition of perf_event_attr. */
struct encode_request {
	struct perf_event_attr *attributes;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

struct library {
	typeof(pfm_get_pmu_info) *pmu_info;
	typeof(pfm_get_event_info) *event_info;
	typeof(pfm_get_event_attr_info) *attribute_info;
	typeof(pfm_get_event_next) *next_event;
	typeof(pfm_find_event) *find_event;
	typeof(pfm_get_os_event_encoding) *encode;
	typeof(pfm_strerror) *explain;
};

/* libpfm4 keeps its state in globals and has no lock of its own. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* Loading and initialising do their work only the first time. The library is never unloaded. */
static bool load(struct library *library)
{
	void *handle = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NODELETE);

	if (!handle)
		return false;
	typeof(pfm_initialize) *initialize = dlsym(handle, "pfm_initialize");

	*library = (struct library){
		dlsym(handle, "pfm_get_pmu_info"),
		dlsym(handle, "pfm_get_event_info"),
		dlsym(handle, "pfm_get_event_attr_info"),
		dlsym(handle, "pfm_get_event_next"),
		dlsym(handle, "pfm_find_event"),
		dlsym(handle, "pfm_get_os_event_encoding"),
		dlsym(handle, "pfm_strerror"),
	};
	dlclose(handle);
	return initialize && library->encode && initialize() == PFM_SUCCESS;
}

/* Passes over libpfm4's copy of the kernel's generic events, which pitop names itself. */
static bool read_pmu(const struct library *library, int id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return library->pmu_info(id, pmu) == PFM_SUCCESS && pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool read_event(const struct library *library, int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return library->event_info(index, PFM_OS_NONE, event) == PFM_SUCCESS;
}

static bool read_mask(const struct library *library, int event, int index,
		      pfm_event_attr_info_t *mask)
{
	*mask = (pfm_event_attr_info_t){ .size = sizeof(*mask) };
	return library->attribute_info(event, index, PFM_OS_NONE, mask) == PFM_SUCCESS &&
	       mask->type == PFM_ATTR_UMASK;
}

static struct error *wrong_masks(const struct library *library, const pfm_pmu_info_t *pmu,
				 const char *text, int code)
{
	int length = strcspn(text, ":.");
	AUTO_FREE char *name = text_format("%s::%.*s", pmu->name, length, text);
	struct nearest nearest = { .typed = text };
	int index = library->find_event(name);
	pfm_event_attr_info_t mask;
	pfm_event_info_t event;

	for (int i = 0; index >= 0 && read_event(library, index, &event) && i < event.nattrs; i++) {
		if (!read_mask(library, index, i, &mask))
			continue;
		AUTO_FREE char *known = text_format("%s:%s", event.name, mask.name);

		nearest_offer(&nearest, known);
	}
	return suggest_nearest(error_new("%s: %s", text, library->explain(code)), &nearest);
}

static void add_encoding(const char *root, const pfm_pmu_info_t *pmu,
			 const struct perf_event_attr *attributes, struct trace_point *point)
{
	/* Older versions give every kind of core the same type. */
	vector_for_each(earlier, &point->encodings)
		if (earlier->type == attributes->type)
			return;
	pmu_add_encoding(root,
			 (struct trace_point_encoding){ attributes->type, attributes->config,
							attributes->config1, attributes->config2 },
			 point);
	if (pmu->type != PFM_PMU_TYPE_CORE)
		return;
	point->exclude_user = attributes->exclude_user;
	point->exclude_kernel = attributes->exclude_kernel;
	point->precise = attributes->precise_ip;
}

/* Returns libpfm4's verdict on the event in one PMU. */
static int try_pmu(const struct library *library, const char *root, const pfm_pmu_info_t *pmu,
		   const char *text, struct trace_point *point)
{
	AUTO_FREE char *name = text_format("%s::%s", pmu->name, text);
	/* The library may have been built with a later, larger perf_event_attr. */
	union {
		struct perf_event_attr attributes;
		char room[512];
	} result = { .room = { 0 } };
	struct encode_request request = { &result.attributes, .size = sizeof(request) };
	int code = library->encode(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
	/* Without the unit's driver, libpfm4 would send its code to the core's counters. */
	bool misdirected =
		pmu->type == PFM_PMU_TYPE_UNCORE && result.attributes.type == PERF_TYPE_RAW;

	if (code == PFM_ERR_NOTSUPP || (code == PFM_SUCCESS && misdirected))
		return PFM_ERR_NOTSUPP;
	if (code == PFM_SUCCESS)
		add_encoding(root, pmu, &result.attributes, point);
	return code;
}

static struct error *conclude(const struct library *library, const pfm_pmu_info_t *pmu,
			      const char *text, int code, struct trace_point *point)
{
	if (code == PFM_ERR_NOTSUPP)
		trace_point_set_unavailable(point, "this kernel has no driver for the unit %s",
					    pmu->name);
	else if (code != PFM_SUCCESS && code != PFM_ERR_NOTFOUND)
		return wrong_masks(library, pmu, text, code);
	return NULL;
}

static struct error *resolve_in(const struct library *library, const char *root, const char *name,
				const char *text, struct trace_point *point)
{
	struct nearest nearest = { .typed = name };
	pfm_pmu_info_t pmu;

	/* The installed library may know more PMUs than the header that pitop was built with. */
	for (int id = 0; id < 2 * PFM_PMU_MAX; id++) {
		if (!read_pmu(library, id, &pmu))
			continue;
		if (strcasecmp(pmu.name, name) != 0) {
			nearest_offer(&nearest, pmu.name);
			continue;
		}
		if (!pmu.is_present)
			trace_point_set_unavailable(point, "%s (%s) is not this machine's hardware",
						    pmu.name, pmu.desc);
		return conclude(library, &pmu, text, try_pmu(library, root, &pmu, text, point),
				point);
	}
	return suggest_nearest(error_new("libpfm4 has no PMU '%s'", name), &nearest);
}

/* On each kind of core that has the event; or else on each uncore box that has it. */
static struct error *resolve_anywhere(const struct library *library, const char *root,
				      const char *text, struct trace_point *point)
{
	static const pfm_pmu_type_t types[] = { PFM_PMU_TYPE_CORE, PFM_PMU_TYPE_UNCORE };
	pfm_pmu_info_t pmu, objector = { 0 };
	int objection = PFM_ERR_NOTFOUND;

	array_for_each(type, types) {
		for (int id = 0; id < 2 * PFM_PMU_MAX; id++) {
			if (!read_pmu(library, id, &pmu) || !pmu.is_present || pmu.type != *type)
				continue;
			int code = try_pmu(library, root, &pmu, text, point);

			if (objection == PFM_ERR_NOTFOUND) {
				objection = code;
				objector = pmu;
			}
		}
		if (point->encodings.count) {
			pmu_note_missing_cores(root, point);
			return NULL;
		}
	}
	return conclude(library, &objector, text, objection, point);
}

struct error *libpfm_resolve(const char *root, const char *text, struct trace_point *point)
{
	const char *separator = strstr(text, "::");
	AUTO_FREE char *pmu = separator ? text_format("%.*s", (int)(separator - text), text) : NULL;
	struct error *error = NULL;
	struct library library;

	if (strchr(text, ','))
		return error_new("'%s' names several trace points; a setting takes one", text);
	pthread_mutex_lock(&library_lock);
	if (load(&library))
		error = pmu ? resolve_in(&library, root, pmu, separator + 2, point) :
			      resolve_anywhere(&library, root, text, point);
	else if (pmu || !strpbrk(text, "abcdefghijklmnopqrstuvwxyz"))
		trace_point_set_unavailable(point, "a processor's own events need libpfm4; run: "
						   "sudo apt-get install libpfm4");
	pthread_mutex_unlock(&library_lock);
	return error;
}

static void list_pmu(const struct library *library, const pfm_pmu_info_t *pmu, bool qualified,
		     libpfm_visitor *visit, void *context)
{
	pfm_event_attr_info_t mask;
	pfm_event_info_t event;

	for (int index = pmu->first_event; index >= 0; index = library->next_event(index)) {
		if (!read_event(library, index, &event))
			continue;
		AUTO_FREE char *name = text_format("%s%s%s", qualified ? pmu->name : "",
						   qualified ? "::" : "", event.name);

		visit(&(struct libpfm_event){ name, event.desc, event.code, pmu->pmu }, context);
		for (int i = 0; i < event.nattrs; i++) {
			if (!read_mask(library, index, i, &mask))
				continue;
			AUTO_FREE char *masked = text_format("%s:%s", name, mask.name);

			visit(&(struct libpfm_event){ masked, mask.desc,
						      event.code | mask.code << 8, pmu->pmu },
			      context);
		}
	}
}

void libpfm_list(libpfm_visitor *visit, void *context)
{
	AUTO_VECTOR VECTOR(pfm_pmu_info_t) present = { 0 };
	struct library library;
	size_t cores = 0;
	pfm_pmu_info_t info;

	pthread_mutex_lock(&library_lock);
	bool loaded = load(&library);

	for (int id = 0; loaded && id < 2 * PFM_PMU_MAX; id++) {
		if (read_pmu(&library, id, &info) && info.is_present) {
			vector_push(&present, info);
			cores += info.type == PFM_PMU_TYPE_CORE;
		}
	}
	vector_for_each(pmu, &present)
		list_pmu(&library, pmu, cores > 1 || pmu->type != PFM_PMU_TYPE_CORE, visit,
			 context);
	pthread_mutex_unlock(&library_lock);
}
