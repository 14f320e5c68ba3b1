#include "collect/names/downloads.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* Each holds a binary open, and a build can make them faster than a server answers. */
#define MOST_WAITING 1000
/*
 * libdebuginfod can be stopped only when it reports progress. While a server is silent, its newer
 * versions report none, so a download that outlasts this is left to end by itself.
 */
#define CANCELLING (200 * NS_PER_MS)

struct download_job {
	struct job job;
	struct downloads *downloads;
	struct binary *binary; /* the collector's thread alone touches it */
	char build_id[BUILD_ID_TEXT_SIZE];
	int fd, supplement;
	struct error *error;
};

static bool note_progress(void *context, uint64_t bytes)
{
	struct downloads *downloads = context;

	if (bytes != downloads->bytes)
		downloads->last_progress = clock_now();
	downloads->bytes = bytes;
	return !downloads->abandoned;
}

static struct error *fetch_files(struct download_job *self)
{
	struct downloads *downloads = self->downloads;
	struct supplement_link link;
	struct elf_file file;

	if (!downloads->client)
		TRY(download_open(&downloads->client, note_progress, downloads));
	TRY(download_debug_file(downloads->client, self->build_id, &self->fd));
	if (self->fd < 0 || !elf_file_open(&file, self->fd))
		return NULL;
	bool has_supplement = debug_file_supplement_link(&file, &link);

	elf_file_close(&file);
	return has_supplement ?
		       download_debug_file(downloads->client, link.build_id, &self->supplement) :
		       NULL;
}

static void fetch(struct job *job)
{
	struct download_job *self = container_of(job, struct download_job, job);

	if (!self->downloads->abandoned)
		self->error = fetch_files(self);
	self->downloads->last_progress = clock_now();
}

static void free_job(struct job *job)
{
	struct download_job *self = container_of(job, struct download_job, job);

	file_close(&self->fd);
	file_close(&self->supplement);
	error_free(self->error);
	free(self);
}

static void note_problem(struct downloads *downloads, const struct binary *binary, const char *why)
{
	if (!downloads->has_failed)
		downloads->problem =
			text_format("No debug file for %s: %s", file_base_name(binary->path), why);
	downloads->has_failed = true;
}

void downloads_ask(struct downloads *downloads, struct binary *binary)
{
	if (!binary->file.elf || !*binary->file.build_id || downloads->abandoned ||
	    !download_is_wanted())
		return;
	if (downloads->thread.jobs.count >= MOST_WAITING) {
		AUTO_FREE char *why = text_format("%s others are waiting for debuginfod",
						  text_grouped(MOST_WAITING).text);

		note_problem(downloads, binary, why);
		return;
	}
	struct download_job *self = memory_new(struct download_job);

	*self = (struct download_job){ { fetch }, downloads, binary, .fd = -1, .supplement = -1 };
	text_set(self->build_id, sizeof(self->build_id), binary->file.build_id);
	binary->users++;
	if (job_thread_is_empty(&downloads->thread))
		downloads->last_progress = clock_now();
	job_thread_submit(&downloads->thread, "pitop-download", &self->job);
}

struct binary *downloads_take(struct downloads *downloads, uint64_t deadline)
{
	struct binary *improved = NULL;

	for (struct job *job;
	     !improved &&
	     (job = job_thread_oldest(&downloads->thread, downloads->abandoned ? 0 : deadline));) {
		struct download_job *self = container_of(job, struct download_job, job);

		if (self->error && !downloads->abandoned)
			note_problem(downloads, self->binary, self->error->message);
		if (self->fd >= 0) {
			if (binary_adopt_debug_file(self->binary, self->fd, self->supplement))
				improved = self->binary;
			else
				note_problem(downloads, self->binary,
					     "the one from debuginfod does not match it");
			self->fd = self->supplement = -1;
		}
		self->binary->users--;
		job_thread_drop_oldest(&downloads->thread);
		free_job(job);
	}
	return improved;
}

void downloads_abandon(struct downloads *downloads)
{
	if (downloads_are_pending(downloads) && !downloads->problem)
		downloads->problem = text_format("Gave up waiting for debuginfod; binaries left "
						 "without their debug files: %zu",
						 downloads->thread.jobs.count);
	downloads->abandoned = true;
}

static void *end_and_free(void *argument)
{
	struct downloads *downloads = argument;

	job_thread_free(&downloads->thread, free_job);
	download_close(downloads->client);
	free(downloads->problem);
	free(downloads);
	return NULL;
}

void downloads_delete(struct downloads *downloads)
{
	uint64_t deadline = clock_now() + CANCELLING;
	pthread_t heir;

	downloads->abandoned = true;
	vector_for_each(job, &downloads->thread.jobs)
		container_of(*job, struct download_job, job)->binary->users--;
	for (struct job *job; (job = job_thread_oldest(&downloads->thread, deadline));) {
		job_thread_drop_oldest(&downloads->thread);
		free_job(job);
	}
	if (job_thread_is_empty(&downloads->thread) ||
	    pthread_create(&heir, NULL, end_and_free, downloads))
		end_and_free(downloads);
	else
		pthread_detach(heir);
}
