/*
 * Has a guest that takes a lock read what the last holder wrote. By itself the guest drops a file's
 * pages when it opens the file, or sees another size or time. That misses a mapped file, and a
 * change within one tick of the file system's clock.
 */
#include "server.h"

#include <time.h>

/* FAT has the longest tick. */
enum { MAX_TICK_SECONDS = 2 };

/* The next handle to look at for a notification, or -1 if no lock was taken since the last round. */
static int next_handle = -1;

/* Notes that the guest has pages of this file, which its time may fail to show as outdated. */
void cache_note_use(uint64_t handle) {
  struct node *node = handle_node(handle);
  struct stat file;
  if (node && node->live && !node->may_be_stale && fstat(handle_fd(handle), &file) == 0) {
    node->may_be_stale = file.st_ctim.tv_sec >= time(NULL) - MAX_TICK_SECONDS;
  }
}

/* The guest has locked this file, and the lock may be guarding its other open files too. */
void cache_expire(uint64_t handle) {
  struct node *node = handle_node(handle);
  node->may_be_stale = node->live;
  next_handle = 0;
}

/* Writes a notification that must reach the guest before the next reply. Returns false if none. */
bool cache_next_notification(struct notification *out) {
  for (; next_handle >= 0 && next_handle < handles_end(); next_handle++) {
    struct node *node = handle_node((uint64_t)next_handle);
    if (node && node->may_be_stale) {
      node->may_be_stale = false;
      *out = (struct notification){{.len = sizeof *out, .error = FUSE_NOTIFY_INVAL_INODE},
                                   {.ino = node->id}};
      return true;
    }
  }
  next_handle = -1;
  return false;
}
