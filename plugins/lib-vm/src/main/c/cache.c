/*
 * Keeps what the guest caches of granted files from going stale.
 *
 * A guest that takes a lock must read what the previous holder wrote. By itself, the guest drops a
 * file's cached pages only when it opens the file or sees a new size or time. That misses mapped
 * files, and changes within one tick of the file system's clock.
 */
#include "server.h"

#include <time.h>

/* FAT has the coarsest timestamps. */
enum { MAX_TICK_SECONDS = 2 };

/* The next handle to look at for a notification, or -1 if no lock was taken since the last round. */
static int next_handle = -1;

/* The node whose attributes the guest must drop before the next reply, or 0. */
static uint64_t opened_node;

/*
 * Returns how long the guest may keep the attributes that a lookup gives it. Each use of a granted
 * file's name is a lookup, so one tick of the guest's clock spares stat() a second request, and
 * hides no change. An open file is used without its name, so it gets no time.
 */
uint32_t cache_attribute_nanos(struct node *node) {
  if (!node->in_grant || S_ISDIR(node->type) || node->opens) return 0;
  node->has_cached_attributes = true;
  return 1;
}

void cache_note_open(struct node *node) {
  if (node->has_cached_attributes) opened_node = node->id;
  node->has_cached_attributes = false;
}

/* The guest drops the node's attributes, and its pages from this offset on unless it is negative. */
static struct notification invalidation(uint64_t node, int64_t offset) {
  return (struct notification){
      {.len = sizeof(struct notification), .error = FUSE_NOTIFY_INVAL_INODE},
      {.ino = node, .off = offset}};
}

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
  if (opened_node) {
    *out = invalidation(opened_node, -1);
    opened_node = 0;
    return true;
  }
  for (; next_handle >= 0 && next_handle < handles_end(); next_handle++) {
    struct node *node = handle_node((uint64_t)next_handle);
    if (node && node->may_be_stale) {
      node->may_be_stale = false;
      *out = invalidation(node->id, 0);
      return true;
    }
  }
  next_handle = -1;
  return false;
}
