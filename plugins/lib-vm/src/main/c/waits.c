/*
 * Blocking lock requests. The server queues them instead of blocking, so it keeps serving and can
 * be killed. It retries them when the guest releases a lock, and on a timer for locks held outside
 * the guest.
 */
#include "server.h"

#include <time.h>

enum { MAX_WAITS = 1024, RETRY_MILLIS = 10, MAX_DEADLOCK_LENGTH = 10 };

static struct wait {
  uint64_t unique;
  struct fuse_lk_in in;
  bool interrupted;
} waits[MAX_WAITS];
static size_t used;
static int64_t next_try;

static int64_t millis(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static const struct fuse_lk_in *awaited_by(uint64_t owner) {
  for (size_t i = 0; i < used; i++) {
    if (waits[i].in.owner == owner) return &waits[i].in;
  }
  return NULL;
}

/* Follows the chain of waiting owners in the guest, to the same depth as Linux. */
static bool would_deadlock(const struct fuse_lk_in *in) {
  const struct fuse_lk_in *next = in->lk_flags & FUSE_LK_FLOCK ? NULL : in;
  for (int length = 0; next && length < MAX_DEADLOCK_LENGTH; length++) {
    const struct lock *blocker = lock_conflict(next);
    if (blocker && blocker->owner == in->owner) return true;
    next = blocker ? awaited_by(blocker->owner) : NULL;
  }
  return false;
}

ssize_t do_setlkw(struct request *request) {
  const struct fuse_lk_in *in = request->in;
  int error = lock_try(in);
  if (error != -EAGAIN) return error;
  if (would_deadlock(in)) return -EDEADLK;
  if (used == MAX_WAITS) return -ENOLCK;
  waits[used++] = (struct wait){.unique = request->unique, .in = *in};
  return REPLY_LATER;
}

/* The waiting process got a signal. Even SIGKILL cannot end it until its request is answered. */
ssize_t do_interrupt(struct request *request) {
  uint64_t unique = ((const struct fuse_interrupt_in *)request->in)->unique;
  for (size_t i = 0; i < used; i++) waits[i].interrupted |= waits[i].unique == unique;
  waits_wake();
  return 0;
}

void waits_wake(void) {
  next_try = 0;
}

/* Returns the milliseconds until waits_finish_one() has work, or -1 if nothing waits. */
int waits_timeout(void) {
  if (!used) return -1;
  int64_t left = next_try - millis();
  return left > 0 ? (int)left : 0;
}

/* Writes the reply to the oldest request whose wait is over. Returns false if there is none. */
bool waits_finish_one(struct fuse_out_header *reply) {
  if (waits_timeout()) return false;
  for (size_t i = 0; i < used; i++) {
    int error = waits[i].interrupted ? -EINTR : lock_try(&waits[i].in);
    if (error == -EAGAIN) continue;
    *reply = (struct fuse_out_header){.len = sizeof *reply, .error = error, .unique = waits[i].unique};
    memmove(&waits[i], &waits[i + 1], (--used - i) * sizeof *waits);
    return true;
  }
  next_try = millis() + RETRY_MILLIS;
  return false;
}
