// SPDX-License-Identifier: GPL-2.0
/* /dev/pitop: a session for each open file, and the requests that it takes. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "plans.h"
#include "ring.h"
#include "source.h"
#include "tallies.h"
#include "trigger.h"

struct session {
	struct pitop_reader reader;
	struct mutex start_lock;
	/* Set once. Read without the lock, which is held over page faults that mmap() blocks. */
	struct pitop_source *source;
};

union start_request {
	struct pitop_samples samples;
	struct pitop_input input;
	struct pitop_counter counter;
	struct pitop_calls calls;
	struct pitop_interrupts interrupts;
};

static struct pitop_source *source_of(struct file *file)
{
	struct session *session = file->private_data;

	/* Pairs with the release in start(). */
	return smp_load_acquire(&session->source);
}

/* Samples show the kernel's addresses, so they are locked down whenever perf's are. */
static int check_rights(void)
{
	return capable(CAP_SYS_ADMIN) ? security_locked_down(LOCKDOWN_PERF) : -EPERM;
}

static struct pitop_source *start_source(struct pitop_reader *reader, unsigned int command,
					 const union start_request *request)
{
	switch (command) {
	case PITOP_START_SAMPLES:
		return pitop_samples_start(reader, &request->samples);
	case PITOP_START_INPUT:
		return pitop_input_start(reader, &request->input);
	case PITOP_START_COUNTER:
		return pitop_counter_start(reader, &request->counter);
	case PITOP_START_CALLS:
		return pitop_calls_start(reader, &request->calls);
	default:
		return pitop_interrupts_start(&request->interrupts);
	}
}

static int start(struct session *session, unsigned int command, const void __user *argument)
{
	union start_request request;
	struct pitop_source *source;
	/* Again, since the file may have been handed to another process. */
	int error = check_rights();

	if (error)
		return error;
	error = copy_struct_from_user(&request, sizeof(request), argument, _IOC_SIZE(command));
	if (error)
		return error;
	if (mutex_lock_killable(&session->start_lock))
		return -EINTR;
	source = session->source ? ERR_PTR(-EBUSY) :
				   start_source(&session->reader, command, &request);
	if (!IS_ERR(source)) {
		/* Pairs with the acquire in source_of(). */
		smp_store_release(&session->source, source);
	}
	mutex_unlock(&session->start_lock);
	return PTR_ERR_OR_ZERO(source);
}

static int get_info(void __user *argument)
{
	struct pitop_info info = { .abi_version = PITOP_ABI_VERSION, .cpu_count = nr_cpu_ids };

	return copy_to_user(argument, &info, sizeof(info)) ? -EFAULT : 0;
}

static int stop(struct pitop_source *source)
{
	if (source && source->rings)
		pitop_rings_stop(source->rings);
	else if (source && source->tables)
		pitop_tables_stop(source->tables);
	else
		return -EINVAL;
	return 0;
}

static int get_status(struct pitop_source *source, void __user *argument)
{
	struct pitop_status status = {};

	if (!source)
		return -EINVAL;
	if (source->rings)
		pitop_rings_add_status(source->rings, &status);
	if (source->tables)
		pitop_tables_add_status(source->tables, &status);
	status.unwatched = atomic64_read(&source->unwatched);
	return copy_to_user(argument, &status, sizeof(status)) ? -EFAULT : 0;
}

static int read_counter(struct pitop_source *source, void __user *argument)
{
	struct pitop_reading reading = {};

	if (!source || !source->read_counter)
		return -EINVAL;
	source->read_counter(source, &reading);
	return copy_to_user(argument, &reading, sizeof(reading)) ? -EFAULT : 0;
}

static int take_tallies(struct pitop_source *source, struct pitop_tallies __user *argument)
{
	struct pitop_tallies request;
	int count;

	if (!source || !source->tables)
		return -EINVAL;
	/* The count is written first too, so that nothing is taken that cannot be told. */
	if (copy_from_user(&request, argument, sizeof(request)) || put_user(0, &argument->count))
		return -EFAULT;
	if (request.reserved || request.cpu >= nr_cpu_ids)
		return -EINVAL;
	count = pitop_tables_take(source->tables, request.cpu, u64_to_user_ptr(request.tallies));
	return count < 0 ? count : put_user(count, &argument->count);
}

static int set_cgroups(struct pitop_source *source, const void __user *argument)
{
	struct pitop_cgroups cgroups;
	/* It can widen what is sampled, and the file may have been handed to another process. */
	int error = check_rights();

	if (error)
		return error;
	if (!source || !source->set_cgroups)
		return -EINVAL;
	if (copy_from_user(&cgroups, argument, sizeof(cgroups)))
		return -EFAULT;
	source->set_cgroups(source, &cgroups);
	return 0;
}

static int set_plan(struct pitop_source *source, const void __user *argument)
{
	struct pitop_plan plan;
	/* It reads the process's memory, and the file may have been handed to another process. */
	int error = check_rights();

	if (error)
		return error;
	if (!source || !source->plans)
		return -EINVAL;
	if (copy_from_user(&plan, argument, sizeof(plan)))
		return -EFAULT;
	return pitop_plans_set(source->plans, &plan);
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	void __user *argument = (void __user *)value;

	switch (command) {
	case PITOP_GET_INFO:
		return get_info(argument);
	case PITOP_START_SAMPLES:
	case PITOP_START_INPUT:
	case PITOP_START_COUNTER:
	case PITOP_START_CALLS:
	case PITOP_START_INTERRUPTS:
		return start(file->private_data, command, argument);
	case PITOP_STOP:
		return stop(source_of(file));
	case PITOP_GET_STATUS:
		return get_status(source_of(file), argument);
	case PITOP_READ_COUNTER:
		return read_counter(source_of(file), argument);
	case PITOP_TAKE_TALLIES:
		return take_tallies(source_of(file), argument);
	case PITOP_SET_CGROUPS:
		return set_cgroups(source_of(file), argument);
	case PITOP_SET_PLAN:
		return set_plan(source_of(file), argument);
	default:
		return -ENOTTY;
	}
}

static int device_mmap(struct file *file, struct vm_area_struct *area)
{
	struct pitop_source *source = source_of(file);

	return source && source->rings ? pitop_rings_map(source->rings, area) : -EINVAL;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct session *session = file->private_data;
	struct pitop_source *source;

	poll_wait(file, &session->reader.waiters, table);
	source = source_of(file);
	if (source && source->rings && pitop_rings_want_reading(source->rings))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct session *session;
	int error = check_rights();

	if (error)
		return error;
	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session)
		return -ENOMEM;
	session->reader.namespace = get_pid_ns(task_active_pid_ns(current));
	init_waitqueue_head(&session->reader.waiters);
	mutex_init(&session->start_lock);
	file->private_data = session;
	return nonseekable_open(inode, file);
}

/* A mapping holds its file, and the file the module, so nothing is in use any more. */
static int device_release(struct inode *inode, struct file *file)
{
	struct session *session = file->private_data;

	if (session->source)
		session->source->destroy(session->source);
	put_pid_ns(session->reader.namespace);
	mutex_destroy(&session->start_lock);
	kfree(session);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = PITOP_DEVICE_NAME,
	.fops = &operations,
	.mode = 0600,
};

static int __init pitop_init(void)
{
	int error = pitop_triggers_init();

	if (error)
		return error;
	error = misc_register(&device);
	if (error)
		pitop_triggers_exit();
	return error;
}

static void __exit pitop_exit(void)
{
	misc_deregister(&device);
	pitop_triggers_exit();
}

module_init(pitop_init);
module_exit(pitop_exit);

MODULE_DESCRIPTION("Samples, counters and tallies for the pitop profiler");
MODULE_LICENSE("GPL");
