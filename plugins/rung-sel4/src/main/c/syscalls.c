/*
 * Dispatches every system call. Those that need no file, stream or sleep are handled here, without
 * the host.
 */
#include "supervisor.h"

enum { FUTEX_WAKE = 1, FUTEX_COMMAND = 0x7f };

static i64 sys_uname(u64 address) {
  static const char FIELDS[6][65] = {"Linux", "sandbox", "6.1.0", "Aegis on seL4", "aarch64", "(none)"};
  return copy_out(address, FIELDS, sizeof FIELDS);
}

/* glibc's qsort calls this to get the amount of memory. Word 13 is mem_unit. */
static i64 sys_sysinfo(u64 address) {
  const u64 words[14] = {[4] = memory_size(), [5] = memory_size(), [10] = 1, [13] = 1};
  return copy_out(address, words, sizeof words);
}

static i64 sys_kill(int process, u32 signal) {
  return process == TOOL_PID || process == -TOOL_PID || process == 0 ? signal_raise(signal) : -ESRCH;
}

static i64 raise_on_epipe(i64 result) {
  if (result == -EPIPE) signal_raise(SIGPIPE);
  return result;
}

/* Arguments that Linux takes as int are cut to 32 bits, since the rest of the register is undefined. */
static i64 dispatch(u64 number, const u64 a[6]) {
  switch (number) {
  case SYS_write: return raise_on_epipe(forward(number, a));
  case 65: /* readv */ return forward_vector(SYS_read, a);
  case 66: /* writev */ return raise_on_epipe(forward_vector(SYS_write, a));
  case 93: /* exit */
  case 94: /* exit_group */ host_end(END_EXIT, a[0] & 0xff);
  case 96: /* set_tid_address */
  case 172: /* getpid */
  case 178: /* gettid */ return TOOL_PID;
  case 173: /* getppid */ return 1;
  case 174 ... 177: /* getuid, geteuid, getgid, getegid */ return TOOL_ID;
  case 144: /* setgid */
  case 146: /* setuid */ return (u32)a[0] == TOOL_ID ? 0 : -EPERM;
  case 143: /* setregid */
  case 145: /* setreuid */ return sys_setresuid(a, 2);
  case 147: /* setresuid */
  case 149: /* setresgid */ return sys_setresuid(a, 3);
  case 148: /* getresuid */
  case 150: /* getresgid */ return sys_getresuid(a);
  case 154: /* setpgid */ return sys_setpgid((int)a[0], (int)a[1]);
  case 155: /* getpgid */
  case 156: /* getsid */ return sys_getpgid((int)a[0]);
  case 157: /* setsid: the tool already leads a group */ return -EPERM;
  case 95: /* waitid */
  case 260: /* wait4 */ return -ECHILD;
  case 98: /* futex: with one thread, nobody waits */ return (a[1] & FUTEX_COMMAND) == FUTEX_WAKE ? 0 : -ENOSYS;
  case SYS_nanosleep: return sys_clock_nanosleep(0, 0, a[0]);
  case 113: /* clock_gettime */ return sys_clock_gettime((u32)a[0], a[1], 1);
  case 114: /* clock_getres */ return a[1] ? copy_out(a[1], (u64[2]){0, 1000}, 16) : 0;
  case 115: /* clock_nanosleep */ return sys_clock_nanosleep((u32)a[0], a[1], a[2]);
  case 169: /* gettimeofday */ return a[0] ? sys_clock_gettime(0, a[0], 1000) : 0;
  case 129: /* kill */
  case 130: /* tkill */ return sys_kill((int)a[0], (u32)a[1]);
  case 131: /* tgkill */ return sys_kill((int)a[1], (u32)a[2]);
  case 134: /* rt_sigaction */ return sys_rt_sigaction((u32)a[0], a[1], a[2]);
  case 135: /* rt_sigprocmask */ return sys_rt_sigprocmask((u32)a[0], a[1], a[2]);
  case 160: /* uname */ return sys_uname(a[0]);
  case 179: /* sysinfo */ return sys_sysinfo(a[0]);
  case 214: /* brk */ return sys_brk(a[0]);
  case 215: /* munmap */ return sys_munmap(a[0], a[1]);
  case SYS_mmap: return sys_mmap(a);
  case 233: /* madvise */ return sys_madvise(a[0], a[1], (u32)a[2]);
  case 124: /* sched_yield */
  case 158: /* getgroups: there are none */
  case 226: /* mprotect: C libraries fail without it, but the tool's pages all keep one protection */ return 0;
  default: return forward(number, a);
  }
}

i64 system_call(u64 number, const u64 argument[6]) {
  i64 result = dispatch(number, argument);
  if (result == -ENOSYS || (number == SYS_mmap && result == -ENODEV)) report_unsupported(number, argument[0]);
  return result;
}
