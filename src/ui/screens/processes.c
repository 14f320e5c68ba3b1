/* The user's own processes, to pick one from where the whole system is not allowed. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "os/proc.h"
#include "sampling/backend.h"
#include "sampling/sources/ptrace/refusal.h"
#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/panel.h"
#include "ui/screens/screens.h"
#include "ui/widgets/text_box.h"

struct processes_screen {
	struct screen screen;
	struct map64 ticks; /* each process's CPU time at the last look; it may wrap */
	uint64_t looked;
	struct error *ban; /* on attaching to any of them, or NULL */
};

static const struct column columns[] = {
	{ "cpu_pct", "CPU%", COLUMN_PERCENT },	{ "pid", "PID", COLUMN_ID },
	{ "threads", "Threads", COLUMN_COUNT }, { "process", "Process", COLUMN_TEXT },
	{ "command", "Command", COLUMN_TEXT },
};

static const struct list_column layout[] = {
	{ "cpu_pct", 2, 5 },	 { "pid", 1, 7 },	  { "threads", 4 },
	{ "process", 0, 16, 0 }, { "command", 3, 20, 1 }, { 0 },
};

static struct processes_screen *processes_of(struct screen *screen)
{
	return container_of(screen, struct processes_screen, screen);
}

static void init(struct screen *screen)
{
	screen->pane_count = 1;
	screen->panes[0] = (struct list){ layout, .sort = columns[0].name,
					  .when_empty = "You have none; press r to run a command" };
	list_set_title(&screen->panes[0], "Your processes");
}

static bool is_own(uint32_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%u/stat", pid);
	struct stat status;

	return pid != (uint32_t)getpid() && !stat(path, &status) && status.st_uid == geteuid();
}

static struct error *find_ban(const struct session_plan *plan)
{
	const struct backend *backend;
	AUTO_ERROR struct error *error = backend_choose(plan->backend, &backend);

	return !error && backend->stops_threads ? refusal_of_attaching() : NULL;
}

static void update(struct app *app, struct screen *screen)
{
	struct processes_screen *self = processes_of(screen);
	AUTO_MAP64 struct map64 before = self->ticks;
	AUTO_VECTOR id_vector pids = { 0 };
	struct table table = TABLE_OF(columns);
	double ticks_passed =
		clock_seconds(clock_now() - self->looked) * (double)sysconf(_SC_CLK_TCK);
	struct proc_stat stat;

	error_free(self->ban);
	self->ban = find_ban(app->plan.attach);
	self->ticks = (struct map64){ 0 };
	self->looked = clock_now();
	file_list_numbers(&pids, "/proc");
	vector_for_each(pid, &pids) {
		if (!is_own(*pid) || !proc_read_stat("", (struct task_id){ *pid }, &stat) ||
		    stat.kernel_thread || (stat.state == 'Z' && stat.thread_count < 2))
			continue;
		AUTO_FREE char *command = proc_read_command(*pid);
		uint32_t ticks = stat.cpu_ticks % NO_ID, earlier = map64_get(&before, *pid);
		struct cell *cells = table_add_row(&table, *pid);

		map64_set(&self->ticks, *pid, ticks);
		if (earlier <= ticks)
			cells[0] = cell_real(100 * (ticks - earlier) / ticks_passed);
		cells[1] = cell_integer(*pid);
		cells[2] = cell_integer(stat.thread_count);
		cells[3] = table_text(&table, "%s", stat.name);
		cells[4] = table_text(&table, "%s", command ?: "");
	}
	list_set_table(&screen->panes[0], table);
}

/* The reason, and the two ways that work. */
static char *describe_ban(const struct screen *screen, const struct error *ban)
{
	char *text = text_format("%.*s.\nTo attach as root: sudo pitop",
				 (int)strcspn(ban->message, "\n"), ban->message);
	uint64_t pid;

	if (list_current(&screen->panes[0], &pid))
		text_append(&text, " -p %" PRIu64, pid);
	text_append(&text, "\nOr press %s for Run a command.", bindings[REQUEST_RUN].label);
	return text;
}

static void draw(struct app *app, struct screen *screen, struct rect area)
{
	const struct error *ban = processes_of(screen)->ban;

	if (ban) {
		AUTO_FREE char *text = describe_ban(screen, ban);
		int rows = MIN(panel_text_rows(text, area), area.height / 2);

		panel_write(app, rect_take_top(&area, rows), STYLE_WARM, text);
	}
	screen_draw_panes(app, screen, area, &area);
}

struct error *processes_screen_start(struct app *app, const struct session_plan *plan)
{
	TRY(run_start(app->plan.run, plan));
	app->plan.attach = NULL;
	app->screen = SCREEN_LOAD;
	return NULL;
}

/* It is tried even under a ban, from which a process can exempt itself. */
static void attach(struct app *app, uint32_t pid)
{
	struct session_plan plan = *app->plan.attach;

	plan.kind = TARGET_PROCESSES;
	plan.pids = (id_vector){ &pid, 1 };
	AUTO_ERROR struct error *error = processes_screen_start(app, &plan);

	if (!error)
		return;
	if (geteuid() && (error->system_code == EACCES || error->system_code == EPERM))
		error_append(error, "\nTo profile as root: sudo pitop -p %u", pid);
	text_box_open(app, "Cannot profile it", error->message);
}

static bool take_request(struct app *app, struct screen *screen, enum request request)
{
	uint64_t pid;

	if (request == REQUEST_RUN)
		dialog_open_run_command(app);
	else if (request == REQUEST_ENTER && list_current(&screen->panes[0], &pid))
		attach(app, pid);
	else
		return false;
	return true;
}

static void free_screen(struct screen *screen)
{
	map64_free(&processes_of(screen)->ticks);
	error_free(processes_of(screen)->ban);
}

static const struct hint hints[] = {
	{ REQUEST_HELP, "Help" },
	{ REQUEST_ENTER, "Profile it" },
	{ REQUEST_RUN, "Run a command" },
	{ REQUEST_SEARCH, "Search" },
	{ REQUEST_SORT_LEFT, "Sort" },
	{ REQUEST_QUIT, "Quit" },
	{ 0 },
};

const struct screen_type processes_screen = {
	sizeof(struct processes_screen), init, update, draw, take_request, free_screen, hints,
};
