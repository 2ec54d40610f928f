/*
 * Enforces a sandbox's memory limit where there is no cgroup: a thread adds up what the tool's
 * processes and private files use, and kills them all above the limit. It looks more often as the
 * limit nears, so a tool can overshoot only by what it touches in a few milliseconds.
 */
#include "init.h"

#include <dirent.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>

enum { BYTES_PER_INODE = 1024, FASTEST_BYTES_PER_MS = 8 << 20 };
enum { MIN_INTERVAL_MS = 4, MAX_INTERVAL_MS = 200 };

/* After a fork, gVisor copies up to 2 MiB of a stack at its first use. This is aarch64's minimum. */
enum { STACK_SIZE = 128 << 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool stopped, tripped;
static sem_t running;
static pid_t thread;

struct total {
  bool exact;
  uint64_t bytes;
};

static uint64_t field(const char *text, const char *name) {
  const char *at = strstr(text, name);
  return at ? strtoull(at + strlen(name), NULL, 10) << 10 : 0;
}

/* Resident sizes are cheap but count pages twice after a fork; proportional ones are exact. */
static bool add_task(struct total *total, pid_t pid, const char *task) {
  char path[320], text[8192];
  snprintf(path, sizeof path, "/proc/%d/task/%s/status", pid, task);
  if (read_file(path, text, sizeof text) <= 0 || !strstr(text, "\nRssAnon:")) return false;
  uint64_t own = field(text, "\nRssAnon:") + field(text, "\nVmSwap:");
  uint64_t shared = field(text, "\nRssShmem:");
  total->bytes += field(text, "\nVmPTE:");
  snprintf(path, sizeof path, "/proc/%d/task/%s/smaps_rollup", pid, task);
  if (total->exact && read_file(path, text, sizeof text) > 0 && strstr(text, "\nPss_Anon:")) {
    own = field(text, "\nPss_Anon:") + field(text, "\nSwapPss:");
    shared = field(text, "\nPss_Shmem:");
  }
  total->bytes += own + shared;
  return true;
}

/* Any living thread shows the process's memory, and the first may have exited. */
static void add_process(pid_t pid, void *total) {
  if (!tool_owns(pid)) return;
  char path[64];
  snprintf(path, sizeof path, "%d", pid);
  if (add_task(total, pid, path)) return;
  snprintf(path, sizeof path, "/proc/%d/task", pid);
  DIR *tasks = opendir(path);
  if (!tasks) return;
  for (struct dirent *task; (task = readdir(tasks));) {
    if (task->d_name[0] != '.' && add_task(total, pid, task->d_name)) break;
  }
  closedir(tasks);
}

static uint64_t used(bool exact) {
  if (readback_limits_memory()) return readback_ran_out_of_memory() ? UINT64_MAX : 0;
  struct total total = {exact, 0};
  if (setting(STEP_OWN_KERNEL)) {
    struct sysinfo machine;
    MUST(sysinfo(&machine), "measure the sandbox's memory");
    /* The kernel may be told that it has only as much as the limit, and counts no further. */
    if (!machine.freeram) return UINT64_MAX;
    total.bytes = (uint64_t)(machine.totalram - machine.freeram) * machine.mem_unit;
  } else {
    for_each_process(add_process, &total);
  }
  FOR_STEPS(step) {
    struct statfs files;
    if (step->kind == STEP_METER_FILES && statfs(step->first, &files) == 0) {
      total.bytes += (files.f_blocks - files.f_bfree) * (uint64_t)files.f_bsize +
                     (files.f_files - files.f_ffree) * BYTES_PER_INODE;
    }
  }
  return total.bytes;
}

static void *watch(void *unused) {
  thread = (pid_t)syscall(SYS_gettid);
  sem_post(&running);
  uint64_t limit = setting_number(STEP_METER), now = 0;
  while (now <= limit) {
    uint64_t ms = (limit - now) / FASTEST_BYTES_PER_MS;
    if (ms < MIN_INTERVAL_MS) ms = MIN_INTERVAL_MS;
    if (ms > MAX_INTERVAL_MS) ms = MAX_INTERVAL_MS;
    usleep(1000 * (useconds_t)ms);
    now = used(false);
    if (now > limit) now = used(true);
  }
  /* Kill repeatedly, because the tool may not have been forked yet. */
  for (bool over = false; !over; usleep(1000 * MIN_INTERVAL_MS)) {
    pthread_mutex_lock(&lock);
    over = stopped;
    if (!over) {
      tripped = true;
      tool_kill();
    }
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

/* Starts the meter if the host asked for one. Returns the id of the init's last thread. */
pid_t meter_start(void) {
  if (!setting(STEP_METER)) return getpid();
  pthread_t unused;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  sem_init(&running, 0, 0);
  errno = pthread_create(&unused, &attributes, watch, NULL);
  if (errno) fail("start the memory meter");
  while (sem_wait(&running) < 0) {}
  return thread;
}

/* Stops the meter, and tells whether it had killed the tool. */
bool meter_tripped(void) {
  pthread_mutex_lock(&lock);
  stopped = true;
  pthread_mutex_unlock(&lock);
  return tripped || readback_ran_out_of_memory() || machine_ran_out_of_memory();
}

/* Tells whether the tool must be kept from memory that the samples would miss. */
bool meter_is_strict(void) {
  return setting(STEP_ONLY_METERED_MEMORY) && !readback_limits_memory();
}
