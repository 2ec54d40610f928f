/* The machine's counter, set against the host's clock at the launch. Only the host can sleep. */
#include "supervisor.h"

enum { CLOCK_REALTIME = 0, CLOCK_REALTIME_COARSE = 5, CLOCK_BOOTTIME = 7, TIMER_ABSTIME = 1 };

struct timespec {
  u64 seconds, fraction;
};

static u64 began, realtime_then;

void clock_reset(u64 realtime_nanos) {
  began = machine_nanos();
  realtime_then = realtime_nanos;
}

/* All other clocks, those of processor time too, count from the launch. */
static u64 now(u64 clock) {
  return machine_nanos() - began + (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? realtime_then : 0);
}

/* The unit of the fraction is in nanoseconds. */
i64 sys_clock_gettime(u64 clock, u64 address, u64 unit) {
  if (clock > CLOCK_BOOTTIME) return -EINVAL;
  u64 nanos = now(clock);
  return copy_out(address, &(struct timespec){nanos / BILLION, nanos % BILLION / unit}, sizeof(struct timespec));
}

i64 sys_clock_nanosleep(u64 clock, u64 flags, u64 address) {
  struct timespec time;
  if (!copy_in(&time, address, sizeof time)) return -EFAULT;
  if (clock > CLOCK_BOOTTIME || (i64)time.seconds < 0 || time.fraction >= BILLION) return -EINVAL;
  u64 nanos = least(time.seconds, INT64_MAX / BILLION - 1) * BILLION + time.fraction;
  if (flags & TIMER_ABSTIME) nanos -= least(nanos, now(clock));
  return host_call(SYS_nanosleep, (u64[6]){nanos}, NOTHING, NOTHING, NOTHING);
}
