/*
 * Runtimes size their heaps and thread pools by what the kernel says of the machine. This gives them
 * the tool's limits instead. It enforces nothing, so when it cannot answer, the kernel does.
 */
#include "broker.h"

#include <sched.h>
#include <sys/sysinfo.h>

static int answer_memory(const struct request *request) {
  struct sysinfo machine;
  if (sysinfo(&machine) < 0) return PROCEED;
  uint64_t limit = setting_number(STEP_SHOW_MEMORY) / machine.mem_unit;
  if (limit >= machine.totalram) return PROCEED;
  machine.totalram = machine.freeram = limit;
  machine.sharedram = machine.bufferram = machine.totalswap = machine.freeswap = 0;
  return request_write(request, request->call.data.args[0], &machine, sizeof machine) ? 0 : PROCEED;
}

static void keep_first(cpu_set_t *processors, uint64_t count) {
  for (size_t processor = 0; processor < CPU_SETSIZE; processor++) {
    if (!CPU_ISSET(processor, processors)) continue;
    if (count) {
      count--;
    } else {
      CPU_CLR(processor, processors);
    }
  }
}

/* The tool is not pinned to the processors that it is told of, since those may be busy. */
static int answer_processors(const struct request *request) {
  const __u64 *args = request->call.data.args;
  pid_t target = args[0] ? (pid_t)args[0] : (pid_t)request->call.pid;
  cpu_set_t processors;
  CPU_ZERO(&processors);
  size_t room = (unsigned)args[1] < sizeof processors ? (unsigned)args[1] : sizeof processors;
  long size = syscall(SYS_sched_getaffinity, target, room, &processors);
  if (size < 0) return PROCEED;
  keep_first(&processors, setting_number(STEP_SHOW_PROCESSORS));
  return request_write(request, args[2], &processors, (size_t)size) ? (int)size : PROCEED;
}

int shown_limits_answer(const struct request *request) {
  return request->call.data.nr == SYS_sysinfo ? answer_memory(request) : answer_processors(request);
}

/* For a kernel without a broker, whose processors are not the machine's own. */
void shown_limits_pin(void) {
  cpu_set_t processors;
  if (!setting(STEP_PIN_PROCESSORS) || sched_getaffinity(0, sizeof processors, &processors) < 0) {
    return;
  }
  keep_first(&processors, setting_number(STEP_PIN_PROCESSORS));
  sched_setaffinity(0, sizeof processors, &processors);
}
