/*
 * The guest's fcntl locks. A table resolves conflicts between owners in the guest, and host_locks.c
 * holds the union of their ranges on the host. Nothing here blocks: waits.c retries.
 */
#include "server.h"

#include <sys/file.h>

static struct lock table[MAX_LOCKS];
static size_t used;

#define FOR_LOCKS(lock) for (struct lock *lock = table; lock < table + used; lock++)

static bool overlaps(const struct fuse_file_lock *one, const struct fuse_file_lock *other) {
  return one->start <= other->end && other->start <= one->end;
}

/* Returns the file behind a handle if the guest has a lock on it, under any of its names. */
static struct locked_file *locked_file_of(uint64_t handle) {
  struct stat status;
  if (!used || fstat(handle_fd(handle), &status) < 0) return NULL;
  FOR_LOCKS(lock) {
    if (lock->file->device == status.st_dev && lock->file->inode == status.st_ino) return lock->file;
  }
  return NULL;
}

/* Returns a conflicting lock of another owner in the guest, or NULL. */
const struct lock *lock_conflict(const struct fuse_lk_in *in) {
  const struct locked_file *file = locked_file_of(in->fh);
  FOR_LOCKS(lock) {
    if (lock->file == file && lock->owner != in->owner && overlaps(&lock->range, &in->lk) &&
        (lock->range.type == F_WRLCK || in->lk.type == F_WRLCK)) {
      return lock;
    }
  }
  return NULL;
}

/*
 * Removes a range from one owner's locks. Returns false, with no change, if a lock must be split
 * and the table is full.
 */
static bool remove_range(const struct locked_file *file, uint64_t owner, struct fuse_file_lock cut) {
  for (size_t i = used; i--;) {
    struct lock *lock = &table[i];
    if (lock->file != file || lock->owner != owner || !overlaps(&lock->range, &cut)) continue;
    bool before = lock->range.start < cut.start, after = lock->range.end > cut.end;
    if (before && after) {
      if (used == MAX_LOCKS) return false;
      table[used] = *lock;
      table[used++].range.start = cut.end + 1;
    }
    if (before) {
      lock->range.end = cut.start - 1;
    } else if (after) {
      lock->range.start = cut.end + 1;
    } else {
      *lock = table[--used];
    }
  }
  return true;
}

/* Replaces what the owner had in the range, and joins neighbours of the same type. */
static void add(struct lock new) {
  FOR_LOCKS(lock) {
    struct fuse_file_lock *old = &lock->range;
    if (lock->file == new.file && lock->owner == new.owner && old->type == new.range.type &&
        old->start <= new.range.end + 1 && new.range.start <= old->end + 1) {
      if (old->start < new.range.start) new.range.start = old->start;
      if (old->end > new.range.end) new.range.end = old->end;
    }
  }
  remove_range(new.file, new.owner, new.range);
  table[used++] = new;
}

/* Unlocks on the host the parts of a range that no owner in the guest still holds. */
static void release_unused(struct locked_file *file, struct fuse_file_lock range) {
  bool is_held = false;
  FOR_LOCKS(lock) is_held |= lock->file == file;
  if (!is_held) {
    host_close(file);
    return;
  }
  for (uint64_t at = range.start; at <= range.end;) {
    const struct fuse_file_lock *next = NULL;
    FOR_LOCKS(lock) {
      if (lock->file == file && lock->range.end >= at && (!next || lock->range.start < next->start)) {
        next = &lock->range;
      }
    }
    uint64_t stop = next && next->start <= range.end ? next->start : range.end + 1;
    if (stop > at) host_unlock(file, at, stop - 1);
    at = next ? next->end + 1 : stop;
  }
}

static int unlock(uint64_t handle, uint64_t owner, struct fuse_file_lock range) {
  struct locked_file *file = locked_file_of(handle);
  if (!file) return 0;
  if (!remove_range(file, owner, range)) return -ENOLCK;
  release_unused(file, range);
  waits_wake();
  return 0;
}

static int set_range_lock(const struct fuse_lk_in *in) {
  if (in->lk.type == F_UNLCK) return unlock(in->fh, in->owner, in->lk);
  if (lock_conflict(in)) return -EAGAIN;
  /* The new lock may split an old one. */
  if (used + 2 > MAX_LOCKS) return -ENOLCK;
  struct locked_file *known = locked_file_of(in->fh), *file = known ? known : host_open(in->fh);
  if (!file) return -ENOLCK;
  int error = host_lock(file, in, table, used);
  if (error) {
    if (!known) host_close(file);
    return error;
  }
  add((struct lock){file, in->owner, in->fh, in->lk});
  /* It may have replaced a write lock. */
  if (in->lk.type == F_RDLCK) waits_wake();
  return 0;
}

/* A handle is one open file description in the guest and one here, so flock needs no table. */
static int set_flock(const struct fuse_lk_in *in) {
  int kind = in->lk.type == F_UNLCK ? LOCK_UN : in->lk.type == F_RDLCK ? LOCK_SH : LOCK_EX;
  if (flock(handle_fd(in->fh), kind | LOCK_NB) < 0) return -errno;
  if (kind != LOCK_UN) cache_expire(in->fh);
  if (kind != LOCK_EX) waits_wake();
  return 0;
}

static int check(const struct fuse_lk_in *in) {
  if (handle_fd(in->fh) < 0) return -EBADF;
  bool known_type = in->lk.type == F_RDLCK || in->lk.type == F_WRLCK || in->lk.type == F_UNLCK;
  bool valid_range = in->lk.start <= in->lk.end && in->lk.end <= END_OF_FILE;
  return known_type && valid_range && !(in->lk_flags & ~(uint32_t)FUSE_LK_FLOCK) ? 0 : -EINVAL;
}

/* Returns 0, -EAGAIN if another holds the lock, or another negated errno. */
int lock_try(const struct fuse_lk_in *in) {
  int error = check(in);
  return error ? error : in->lk_flags & FUSE_LK_FLOCK ? set_flock(in) : set_range_lock(in);
}

ssize_t do_setlk(struct request *request) {
  return lock_try(request->in);
}

ssize_t do_getlk(struct request *request) {
  const struct fuse_lk_in *in = request->in;
  struct fuse_lk_out *out = request->out;
  int error = check(in);
  if (error) return error;
  const struct lock *own = lock_conflict(in);
  if (own) {
    out->lk = own->range;
  } else {
    const struct locked_file *file = locked_file_of(in->fh);
    error = host_test(file ? file->fd : handle_fd(in->fh), &in->lk, &out->lk);
  }
  return error ? error : (ssize_t)sizeof *out;
}

/* A process that closes any descriptor of a file loses all its POSIX locks on that file. */
ssize_t do_flush(struct request *request) {
  const struct fuse_flush_in *in = request->in;
  return unlock(in->fh, in->lock_owner, (struct fuse_file_lock){.end = END_OF_FILE});
}

/* Ends the locks of an open file description. The guest sends no unlock for its OFD locks. */
void locks_release(uint64_t handle) {
  struct locked_file *file = locked_file_of(handle);
  if (file) {
    /* The descriptor that holds the ranges may be a duplicate, which would keep the flock held. */
    flock(handle_fd(handle), LOCK_UN);
    for (size_t i = used; i--;) {
      if (table[i].handle == handle) table[i] = table[--used];
    }
    release_unused(file, (struct fuse_file_lock){.end = END_OF_FILE});
  }
  waits_wake();
}
