/* Operations on open files and folders. */
#include "server.h"

#include <dirent.h>
#include <sys/uio.h>

/*
 * O_NONBLOCK keeps a FIFO on the host from blocking the server. The guest's kernel handles FIFOs
 * itself.
 */
enum { FORCED_FLAGS = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, GUEST_FLAGS = O_ACCMODE | O_TRUNC };

/* FOPEN_NOFLUSH, from Linux 5.16. It saves a round trip each time a system file is closed. */
enum { NO_FLUSH = 1 << 5 };

enum { SYSTEM_FILE = FOPEN_KEEP_CACHE | FOPEN_CACHE_DIR | NO_FLUSH };

int open_as(mode_t type, const char *path, int flags, mode_t mode, struct stat *file) {
  int fd = open(path, flags | FORCED_FLAGS, mode);
  if (fd < 0) return errno == ELOOP || errno == ENOTDIR ? -ESTALE : -errno;
  if (fstat(fd, file) == 0 && (file->st_mode & S_IFMT) == type) return fd;
  close(fd);
  return -ESTALE;
}

static ssize_t reply_handle(struct node *node, int fd, struct fuse_open_out *out) {
  int error = fd < 0 ? fd : handle_add(node, fd);
  if (error) return error;
  cache_note_open(node);
  *out = (struct fuse_open_out){.fh = (uint64_t)fd, .open_flags = node->in_grant ? 0 : SYSTEM_FILE};
  return sizeof *out;
}

ssize_t do_open(struct request *request) {
  struct stat file;
  int flags = (int)((const struct fuse_open_in *)request->in)->flags & GUEST_FLAGS;
  return reply_handle(request->node, open_as(S_IFREG, request->path, flags, 0, &file), request->out);
}

ssize_t do_opendir(struct request *request) {
  struct stat file;
  int fd = open_as(S_IFDIR, request->path, O_RDONLY | O_DIRECTORY, 0, &file);
  return reply_handle(request->node, fd, request->out);
}

ssize_t do_create(struct request *request) {
  const struct fuse_create_in *in = request->in;
  struct stat file;
  int flags = O_CREAT | ((int)in->flags & (GUEST_FLAGS | O_EXCL));
  int fd = open_as(S_IFREG, request->path, flags, in->mode & 07777, &file);
  if (fd < 0) return fd;
  ssize_t first = reply_entry(request, &file);
  if (first < 0) {
    close(fd);
    return first;
  }
  struct fuse_entry_out *entry = request->out;
  struct node *node = node_of(entry->nodeid);
  ssize_t second = reply_handle(node, fd, (struct fuse_open_out *)(entry + 1));
  if (second < 0) node_forget(node, 1);
  return second < 0 ? second : first + second;
}

ssize_t do_read(struct request *request) {
  const struct fuse_read_in *in = request->in;
  if (in->size > MAX_DATA) return -EINVAL;
  cache_note_use(in->fh);
  ssize_t count = pread(handle_fd(in->fh), request->out, in->size, (off_t)in->offset);
  return count < 0 ? -errno : count;
}

/* An append goes to the end of the file on the host, because others may be appending too. */
ssize_t do_write(struct request *request) {
  const struct fuse_write_in *in = request->in;
  if (in->size > request->size || (off_t)in->offset < 0) return -EINVAL;
  bool appending = in->flags & O_APPEND && !(in->write_flags & FUSE_WRITE_CACHE);
  struct iovec bytes = {(void *)request->data, in->size};
  ssize_t count = pwritev2(handle_fd(in->fh), &bytes, 1, (off_t)in->offset, appending ? RWF_APPEND : 0);
  if (count < 0) return -errno;
  cache_note_use(in->fh);
  *(struct fuse_write_out *)request->out = (struct fuse_write_out){.size = (uint32_t)count};
  return sizeof(struct fuse_write_out);
}

ssize_t do_readdir(struct request *request) {
  static uint64_t entries[MAX_DATA / 8];
  const struct fuse_read_in *in = request->in;
  int fd = handle_fd(in->fh);
  if (in->size > MAX_DATA) return -EINVAL;
  ssize_t count = lseek(fd, (off_t)in->offset, SEEK_SET) < 0 ? -1 : getdents64(fd, entries, in->size);
  if (count < 0) return -errno;
  size_t filled = 0;
  for (ssize_t at = 0; at < count;) {
    const struct dirent64 *entry = (const void *)((char *)entries + at);
    size_t length = strlen(entry->d_name), size = FUSE_DIRENT_ALIGN(FUSE_NAME_OFFSET + length);
    if (filled + size > in->size) break;
    struct fuse_dirent *out = memset((char *)request->out + filled, 0, size);
    out->ino = inode_number(request->node->device, entry->d_ino);
    out->off = (uint64_t)entry->d_off;
    out->namelen = (uint32_t)length;
    out->type = entry->d_type;
    memcpy(out->name, entry->d_name, length);
    filled += size;
    at += entry->d_reclen;
  }
  return (ssize_t)filled;
}

ssize_t do_fsync(struct request *request) {
  return OR_ERRNO(fsync(handle_fd(((const struct fuse_fsync_in *)request->in)->fh)));
}

ssize_t do_fallocate(struct request *request) {
  const struct fuse_fallocate_in *in = request->in;
  return OR_ERRNO(fallocate(handle_fd(in->fh), (int)in->mode, (off_t)in->offset, (off_t)in->length));
}

ssize_t do_release(struct request *request) {
  return handle_close(((const struct fuse_release_in *)request->in)->fh);
}
