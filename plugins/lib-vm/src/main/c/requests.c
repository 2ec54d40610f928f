/* Validates a request from the guest against its operation's layout, and dispatches it. */
#include "server.h"

/* The FUSE version of Linux 5.4. Later versions add nothing that is used here. */
enum { MINOR_VERSION = 31, PAGE = 4096 };

static ssize_t do_init(struct request *request) {
  const uint32_t *in = request->in;
  enum { MAJOR, MINOR, READAHEAD, FLAGS };
  if (in[MAJOR] != FUSE_KERNEL_VERSION || in[MINOR] < MINOR_VERSION) return -EPROTO;
  /* If the guest did not forward its locks, concurrent writers would silently lose data. */
  enum { LOCKS = FUSE_POSIX_LOCKS | FUSE_FLOCK_LOCKS };
  if ((in[FLAGS] & LOCKS) != LOCKS) return -EPROTO;
  /* No write-back cache: a write has reached the host when it returns. */
  *(struct fuse_init_out *)request->out = (struct fuse_init_out){
      .major = FUSE_KERNEL_VERSION,
      .minor = MINOR_VERSION,
      .max_readahead = in[READAHEAD],
      .flags = in[FLAGS] & (FUSE_ASYNC_READ | FUSE_ATOMIC_O_TRUNC | FUSE_BIG_WRITES |
                            FUSE_AUTO_INVAL_DATA | FUSE_PARALLEL_DIROPS | FUSE_MAX_PAGES |
                            FUSE_CACHE_SYMLINKS | LOCKS),
      .max_write = MAX_DATA,
      .time_gran = 1,
      .max_pages = MAX_DATA / PAGE};
  return sizeof(struct fuse_init_out);
}

static ssize_t do_forget(struct request *request) {
  node_forget(request->node, ((const struct fuse_forget_in *)request->in)->nlookup);
  return 0;
}

static ssize_t do_batch_forget(struct request *request) {
  const struct fuse_forget_one *each = (const void *)request->data;
  for (size_t left = request->size / sizeof *each; left--; each++) {
    struct node *node = node_of(each->nodeid);
    if (node) node_forget(node, each->nlookup);
  }
  return 0;
}

enum { NO_NODE = 1, NO_REPLY = 2, BY_PATH = 4, LINK_TARGET = 8 };
#define IN(name) sizeof(struct fuse_##name##_in)

static const struct operation_spec {
  operation *run;
  size_t fixed_size;
  int names, options;
} OPERATIONS[] = {
    [FUSE_INIT] = {do_init, 4 * sizeof(uint32_t), 0, NO_NODE},
    [FUSE_FORGET] = {do_forget, IN(forget), 0, NO_REPLY},
    [FUSE_BATCH_FORGET] = {do_batch_forget, IN(batch_forget), 0, NO_NODE | NO_REPLY},
    [FUSE_INTERRUPT] = {do_interrupt, IN(interrupt), 0, NO_NODE | NO_REPLY},
    [FUSE_LOOKUP] = {do_lookup, 0, 1, BY_PATH},
    [FUSE_READLINK] = {do_readlink, 0, 0, BY_PATH},
    [FUSE_SYMLINK] = {do_symlink, 0, 2, BY_PATH | LINK_TARGET},
    [FUSE_MKNOD] = {do_mknod, IN(mknod), 1, BY_PATH},
    [FUSE_MKDIR] = {do_mkdir, IN(mkdir), 1, BY_PATH},
    [FUSE_UNLINK] = {do_unlink, 0, 1, BY_PATH},
    [FUSE_RMDIR] = {do_rmdir, 0, 1, BY_PATH},
    [FUSE_RENAME] = {do_rename, IN(rename), 2, BY_PATH},
    [FUSE_RENAME2] = {do_rename2, IN(rename2), 2, BY_PATH},
    [FUSE_LINK] = {do_link, IN(link), 1, BY_PATH},
    [FUSE_GETATTR] = {do_getattr, IN(getattr), 0, 0},
    [FUSE_SETATTR] = {do_setattr, IN(setattr), 0, 0},
    [FUSE_STATFS] = {do_statfs, 0, 0, BY_PATH},
    [FUSE_ACCESS] = {do_access, IN(access), 0, BY_PATH},
    [FUSE_OPEN] = {do_open, IN(open), 0, BY_PATH},
    [FUSE_CREATE] = {do_create, IN(create), 1, BY_PATH},
    [FUSE_OPENDIR] = {do_opendir, IN(open), 0, BY_PATH},
    [FUSE_READ] = {do_read, IN(read), 0, 0},
    [FUSE_WRITE] = {do_write, IN(write), 0, 0},
    [FUSE_READDIR] = {do_readdir, IN(read), 0, 0},
    [FUSE_FSYNC] = {do_fsync, IN(fsync), 0, 0},
    [FUSE_FSYNCDIR] = {do_fsync, IN(fsync), 0, 0},
    [FUSE_FALLOCATE] = {do_fallocate, IN(fallocate), 0, 0},
    [FUSE_GETLK] = {do_getlk, IN(lk), 0, NO_NODE},
    [FUSE_SETLK] = {do_setlk, IN(lk), 0, NO_NODE},
    [FUSE_SETLKW] = {do_setlkw, IN(lk), 0, NO_NODE},
    [FUSE_FLUSH] = {do_flush, IN(flush), 0, NO_NODE},
    [FUSE_RELEASE] = {do_release, IN(release), 0, NO_NODE},
    [FUSE_RELEASEDIR] = {do_release, IN(release), 0, NO_NODE},
};

static int take_name(struct request *request, int index, bool any_text) {
  const char *name = request->data;
  size_t length = strnlen(name, request->size);
  if (length == request->size) return -EINVAL;
  request->names[index] = name;
  request->data += length + 1;
  request->size -= length + 1;
  if (any_text) return 0;
  if (length > NAME_MAX) return -ENAMETOOLONG;
  return !length || strchr(name, '/') || !strcmp(name, ".") || !strcmp(name, "..") ? -EINVAL : 0;
}

static ssize_t run(const struct operation_spec *spec, const struct fuse_in_header *header, size_t length,
                   void *out) {
  static struct request request;
  if (!spec->run) return -ENOSYS;
  if (length < sizeof *header + spec->fixed_size) return -EINVAL;
  request.node = node_of(header->nodeid);
  if (!request.node && !(spec->options & NO_NODE)) return -ESTALE;
  request.unique = header->unique;
  request.in = header + 1;
  request.data = (const char *)request.in + spec->fixed_size;
  request.size = length - sizeof *header - spec->fixed_size;
  request.out = out;
  int error = 0;
  for (int i = 0; i < spec->names && !error; i++) {
    error = take_name(&request, i, i == 1 && spec->options & LINK_TARGET);
  }
  if (!error && spec->options & BY_PATH) {
    error = node_path(request.node, spec->names ? request.names[0] : NULL, request.path);
  }
  return error ? error : spec->run(&request);
}

/* Both buffers are aligned, and "reply" has MAX_MESSAGE bytes. Returns the reply's length. */
size_t serve(const void *message, size_t length, void *reply) {
  static const struct operation_spec UNKNOWN;
  const struct fuse_in_header *in = message;
  struct fuse_out_header *out = reply;
  const struct operation_spec *spec = in->opcode < sizeof OPERATIONS / sizeof *OPERATIONS ? &OPERATIONS[in->opcode] : &UNKNOWN;
  ssize_t result = run(spec, in, length, out + 1);
  if (result == REPLY_LATER) return 0;
  *out = (struct fuse_out_header){.len = (uint32_t)(sizeof *out + (result < 0 ? 0 : (size_t)result)),
                                  .error = result < 0 ? (int32_t)result : 0,
                                  .unique = in->unique};
  return spec->options & NO_REPLY ? 0 : out->len;
}
