/*
 * Ensures that a guest that takes a lock reads what the previous holder wrote. By itself, the guest
 * drops a file's cached pages only when it opens the file or sees a new size or time. That misses
 * mapped files, and changes within one tick of the file system's clock.
 */
#include "server.h"

#include <time.h>

/* FAT has the coarsest timestamps. */
enum { MAX_TICK_SECONDS = 2 };

/* The next handle to look at for a notification, or -1 if no lock was taken since the last round. */
static int next_handle = -1;

/*
 * Records that the guest has cached pages of a file so recently changed that another change might
 * not alter its timestamp.
 */
void cache_note_use(uint64_t handle) {
  struct node *node = handle_node(handle);
  struct stat file;
  if (node && node->in_grant && !node->may_be_stale && fstat(handle_fd(handle), &file) == 0) {
    node->may_be_stale = file.st_ctim.tv_sec >= time(NULL) - MAX_TICK_SECONDS;
  }
}

/* Called when the guest locks a file. The lock may guard its other open files too. */
void cache_expire(uint64_t handle) {
  struct node *node = handle_node(handle);
  node->may_be_stale = node->in_grant;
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
