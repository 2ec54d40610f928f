/*
 * The file server exports its own root to one guest over the FUSE protocol. It runs in a jail whose
 * root holds only what the tool may see, so the host's kernel enforces the grants, not this code.
 * The guest may be hostile: every length and number is checked, and memory is bounded.
 */
#ifndef AEGIS_SERVER_H
#define AEGIS_SERVER_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DATA = 256 << 10, MAX_MESSAGE = MAX_DATA + 4096 };

/*
 * nodes.c: the files that the guest has looked up. A node is a name in a folder, and owns no
 * descriptor.
 */
struct node {
  uint64_t id, lookups;
  struct node *parent; /* NULL for the root, and after the name is removed. */
  char *name;
  uint32_t references, opens;
  int fd; /* One of its open files, or -1. */
  dev_t device;
  ino_t inode;
  mode_t type;
  bool in_grant; /* The host may change it, so the guest must not cache it. */
  bool may_be_stale; /* The guest must drop its pages when it next takes a lock. */
  bool has_cached_attributes; /* The guest must drop them when it opens the file. */
  char *target; /* For a link, the target that the guest has cached, or NULL. */
};
void nodes_init(size_t budget, char **grant_paths);
struct node *node_of(uint64_t id);
int node_path(const struct node *node, const char *name, char path[PATH_MAX]);
struct node *node_lookup(struct node *parent, const char *name, const char *path, struct stat *file);
void node_forget(struct node *node, uint64_t lookups);
bool node_set_target(struct node *node, const char *target);
void node_unlink(struct node *parent, const char *name);
void node_rename(struct node *from, const char *name, struct node *to, const char *new, bool swap);
int handle_add(struct node *node, int fd);
int handle_fd(uint64_t handle);
struct node *handle_node(uint64_t handle);
int handles_end(void);
int handle_close(uint64_t handle);

/* requests.c. An operation returns the length of its reply, a negated errno, or REPLY_LATER. */
#define REPLY_LATER SSIZE_MAX
struct request {
  uint64_t unique;
  struct node *node;
  const void *in;    /* The complete fixed-size part. */
  const char *names[2];
  char path[PATH_MAX]; /* The node's path, plus names[0] if the operation takes a name. */
  const char *data;
  size_t size;
  void *out;
};
typedef ssize_t operation(struct request *request);
size_t serve(const void *message, size_t length, void *reply);
#define OR_ERRNO(call) ((call) < 0 ? -errno : 0)

/* names.c, attributes.c, contents.c */
operation do_lookup, do_readlink, do_symlink, do_mknod, do_mkdir, do_unlink, do_rmdir, do_rename,
    do_rename2, do_link;
operation do_getattr, do_setattr, do_statfs, do_access;
operation do_open, do_create, do_opendir, do_read, do_write, do_readdir, do_fsync, do_fallocate,
    do_release;
int open_as(mode_t type, const char *path, int flags, mode_t mode, struct stat *file);
ssize_t reply_entry(struct request *request, struct stat *file);
ssize_t read_link(const char *path, char target[PATH_MAX]);
struct fuse_attr attributes_of(const struct stat *file);
int stat_path(const char *path, struct stat *file);
uint64_t inode_number(dev_t device, ino_t inode);
uint64_t cache_seconds(const struct node *node);

/* locks.c, host_locks.c, waits.c: fcntl and flock locks. A range includes its end. */
#define END_OF_FILE ((uint64_t)INT64_MAX)
enum { MAX_LOCKS = 4096 };
struct locked_file {
  dev_t device;
  ino_t inode;
  int fd;
  bool exclusive; /* The whole file stays locked on the host until the guest has no lock on it. */
};
struct lock {
  struct locked_file *file;
  uint64_t owner, handle;
  struct fuse_file_lock range;
};
operation do_getlk, do_setlk, do_setlkw, do_flush, do_interrupt;
int lock_try(const struct fuse_lk_in *in);
const struct lock *lock_conflict(const struct fuse_lk_in *in);
void locks_release(uint64_t handle);
struct locked_file *host_open(uint64_t handle);
void host_close(struct locked_file *file);
int host_lock(struct locked_file *file, const struct fuse_lk_in *in, const struct lock *held,
              size_t count);
void host_unlock(const struct locked_file *file, uint64_t start, uint64_t end);
int host_test(int fd, const struct fuse_file_lock *wanted, struct fuse_file_lock *found);
void waits_wake(void);
int waits_timeout(void);
bool waits_finish_one(struct fuse_out_header *reply);

/* cache.c: what the guest caches of granted files. */
struct notification {
  struct fuse_out_header header;
  struct fuse_notify_inval_inode_out inode;
};
uint32_t cache_attribute_nanos(struct node *node);
void cache_note_open(struct node *node);
void cache_note_use(uint64_t handle);
void cache_expire(uint64_t handle);
bool cache_next_notification(struct notification *out);

#endif
