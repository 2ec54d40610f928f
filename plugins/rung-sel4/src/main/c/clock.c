/*
 * Clocks and sleeps. Time is the machine's counter, offset by the host's clock at launch. Sleeps
 * are forwarded to the host.
 */
#include "supervisor.h"

enum { CLOCK_REALTIME = 0, CLOCK_REALTIME_COARSE = 5, CLOCK_BOOTTIME = 7, TIMER_ABSTIME = 1 };

struct timespec {
  u64 seconds, fraction;
};

static u64 counter_at_launch, realtime_at_launch;

void clock_reset(u64 realtime_nanos) {
  counter_at_launch = machine_nanos();
  realtime_at_launch = realtime_nanos;
}

/* Every clock except the real-time ones counts from the launch, including the CPU-time clocks. */
static u64 now(u64 clock) {
  return machine_nanos() - counter_at_launch + (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? realtime_at_launch : 0);
}

/* "unit" is the fraction's unit in nanoseconds: 1 for a timespec, 1000 for a timeval. */
i64 sys_clock_gettime(u64 clock, u64 address, u64 unit) {
  if (clock > CLOCK_BOOTTIME) return -EINVAL;
  u64 nanos = now(clock);
  return copy_out(address, &(struct timespec){nanos / BILLION, nanos % BILLION / unit}, sizeof(struct timespec));
}

i64 sys_clock_nanosleep(u64 clock, u64 flags, u64 address) {
  struct timespec time;
  if (!copy_in(&time, address, sizeof time)) return -EFAULT;
  if (clock > CLOCK_BOOTTIME || (i64)time.seconds < 0 || time.fraction >= BILLION) return -EINVAL;
  u64 nanos = min_u64(time.seconds, INT64_MAX / BILLION - 1) * BILLION + time.fraction;
  if (flags & TIMER_ABSTIME) nanos -= min_u64(nanos, now(clock));
  return host_call(SYS_nanosleep, (u64[6]){nanos}, EMPTY_SPAN, EMPTY_SPAN, EMPTY_SPAN);
}
