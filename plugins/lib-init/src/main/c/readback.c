/*
 * Checks what a container engine did. An engine follows links in a mount's source, and may drop a
 * limit silently.
 */
#include "init.h"

#include <inttypes.h>
#include <sys/stat.h>

static bool memory_limited, tasks_limited;

/* Reads a file of the container's own cgroup, by its name in version 2 or else in version 1. */
static const char *read_cgroup_file(const char *unified, const char *legacy,
                                    char text[static 512]) {
  char path[128];
  snprintf(path, sizeof path, "/sys/fs/cgroup/%s", unified);
  if (read_file(path, text, 512) > 0) return text;
  snprintf(path, sizeof path, "/sys/fs/cgroup/%s", legacy);
  read_file(path, text, 512);
  return text;
}

static bool at_most(const char *text, uint64_t bound) {
  long long value = atoll(text);
  return value > 0 && (uint64_t)value <= bound;
}

void readback_check(void) {
  if (!setting(STEP_READ_BACK)) return;
  char text[512];
  FOR_STEPS(step) {
    struct stat file;
    if (step->kind != STEP_EXPECT) continue;
    MUST(stat(step->first, &file), "find %s in the container", step->first);
    snprintf(text, sizeof text, "%" PRId64 ":%" PRId64, (int64_t)file.st_dev, (int64_t)file.st_ino);
    errno = ESTALE;
    if (strcmp(text, step->second)) {
      fail("trust %s, where the engine put another file", step->first);
    }
  }
  memory_limited = at_most(read_cgroup_file("memory.max", "memory/memory.limit_in_bytes", text),
                           setting_number(STEP_METER));
  tasks_limited =
      at_most(read_cgroup_file("pids.max", "pids/pids.max", text), setting_number(STEP_TASKS));
  /* Engines use a period of 100 ms, so a thousandth of a core is a quota of 100 microseconds. */
  uint64_t quota = 100 * setting_number(STEP_MILLICORES);
  errno = EOPNOTSUPP;
  if (quota && !at_most(read_cgroup_file("cpu.max", "cpu/cpu.cfs_quota_us", text), quota)) {
    fail("have the engine limit CPU time, for which it needs a delegated cgroup");
  }
}

bool readback_limits_memory(void) {
  return memory_limited;
}

bool readback_limits_tasks(void) {
  return tasks_limited;
}

bool readback_ran_out_of_memory(void) {
  if (!memory_limited) return false;
  char text[512];
  return counts_oom_kill(read_cgroup_file("memory.events", "memory/memory.oom_control", text));
}
