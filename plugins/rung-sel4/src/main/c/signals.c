/*
 * Only the tool can signal itself. A signal can end it, stay pending or be ignored. No handler is
 * ever run.
 */
#include "supervisor.h"

enum { SIG_DFL, SIG_IGN };
enum { SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK };

#define SIGNALS 64
#define BIT_OF(signal) (1ul << ((signal) - 1))

/*
 * SIGCHLD to SIGURG, and SIGWINCH. Stop signals are ignored because nothing could resume the tool.
 */
#define IGNORED_BY_DEFAULT (0x7ful << 16 | BIT_OF(28))
#define UNCATCHABLE (BIT_OF(SIGKILL) | BIT_OF(SIGSTOP))

static struct action {
  u64 handler, flags, restorer, mask;
} actions[SIGNALS + 1];

static u64 blocked, pending;

void signals_reset(void) {
  memset(actions, 0, sizeof actions);
  blocked = pending = 0;
}

static void deliver(void) {
  for (u64 signal = 1; signal <= SIGNALS; signal++)
    if ((pending & ~blocked & ~IGNORED_BY_DEFAULT & BIT_OF(signal)) && actions[signal].handler == SIG_DFL) host_end(END_SIGNAL, signal);
  pending &= blocked;
}

i64 signal_raise(u64 signal) {
  if (signal > SIGNALS) return -EINVAL;
  if (signal == 0) return 0;
  if (actions[signal].handler > SIG_IGN) return -ENOSYS;
  pending |= BIT_OF(signal);
  deliver();
  return 0;
}

i64 sys_rt_sigaction(u64 signal, u64 action, u64 old) {
  if (signal < 1 || signal > SIGNALS || (action && (BIT_OF(signal) & UNCATCHABLE))) return -EINVAL;
  struct action before = actions[signal];
  if (action && !copy_in(&actions[signal], action, sizeof before)) return -EFAULT;
  return old ? copy_out(old, &before, sizeof before) : 0;
}

i64 sys_rt_sigprocmask(u64 how, u64 set, u64 old) {
  u64 before = blocked, given;
  if (set) {
    if (how > SIG_SETMASK) return -EINVAL;
    if (!copy_in(&given, set, sizeof given)) return -EFAULT;
    blocked = (how == SIG_BLOCK ? blocked | given : how == SIG_UNBLOCK ? blocked & ~given : given) & ~UNCATCHABLE;
    deliver();
  }
  return old ? copy_out(old, &before, sizeof before) : 0;
}
