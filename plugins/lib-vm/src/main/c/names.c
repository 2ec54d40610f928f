/* Operations on the names in a folder. */
#include "server.h"

#include <stdio.h>

/*
 * The guest may briefly cache a granted folder's name. Paths are resolved again for each request,
 * so the name still leads to a folder that has replaced it.
 */
enum { GRANTED_FOLDER_CACHE_SECONDS = 1 };

ssize_t reply_entry(struct request *request, struct stat *file) {
  struct node *node = node_lookup(request->node, request->names[0], request->path, file);
  if (!node) return -ENOMEM;
  uint64_t seconds = cache_seconds(node);
  *(struct fuse_entry_out *)request->out = (struct fuse_entry_out){
      .nodeid = node->id,
      .entry_valid = !seconds && S_ISDIR(node->type) ? GRANTED_FOLDER_CACHE_SECONDS : seconds,
      .attr_valid = seconds,
      .attr = attributes_of(file)};
  return sizeof(struct fuse_entry_out);
}

static ssize_t look_up_after(int status, struct request *request) {
  struct stat file;
  int error = status < 0 ? -errno : stat_path(request->path, &file);
  ssize_t length = error ? error : reply_entry(request, &file);
  struct fuse_entry_out *entry = request->out;
  if (length > 0) entry->attr_valid_nsec = cache_attribute_nanos(node_of(entry->nodeid));
  return length;
}

ssize_t do_lookup(struct request *request) {
  uint64_t seconds = cache_seconds(request->node);
  ssize_t result = look_up_after(0, request);
  if (result != -ENOENT || !seconds) return result;
  /* Node 0 is a negative entry, which the guest may cache. */
  *(struct fuse_entry_out *)request->out = (struct fuse_entry_out){.entry_valid = seconds};
  return sizeof(struct fuse_entry_out);
}

/* Returns the length of the target, or a negated errno. */
ssize_t read_link(const char *path, char target[PATH_MAX]) {
  ssize_t length = readlink(path, target, PATH_MAX - 1);
  if (length < 0) return -errno;
  target[length] = 0;
  return length;
}

ssize_t do_readlink(struct request *request) {
  ssize_t length = read_link(request->path, request->out);
  return length < 0 || node_set_target(request->node, request->out) ? length : -ENOMEM;
}

ssize_t do_symlink(struct request *request) {
  return look_up_after(symlink(request->names[1], request->path), request);
}

ssize_t do_mknod(struct request *request) {
  const struct fuse_mknod_in *in = request->in;
  if (S_ISCHR(in->mode) || S_ISBLK(in->mode)) return -EPERM;
  return look_up_after(mknod(request->path, in->mode, 0), request);
}

ssize_t do_mkdir(struct request *request) {
  return look_up_after(mkdir(request->path, ((const struct fuse_mkdir_in *)request->in)->mode), request);
}

ssize_t do_link(struct request *request) {
  char existing[PATH_MAX];
  struct node *old = node_of(((const struct fuse_link_in *)request->in)->oldnodeid);
  int error = old ? node_path(old, NULL, existing) : -ESTALE;
  return error ? error : look_up_after(link(existing, request->path), request);
}

static ssize_t unlink_after(int status, struct request *request) {
  if (status < 0) return -errno;
  node_unlink(request->node, request->names[0]);
  return 0;
}

ssize_t do_unlink(struct request *request) {
  return unlink_after(unlink(request->path), request);
}

ssize_t do_rmdir(struct request *request) {
  return unlink_after(rmdir(request->path), request);
}

static ssize_t move(struct request *request, uint64_t folder, unsigned flags) {
  char target[PATH_MAX];
  struct node *to = node_of(folder);
  if (flags & ~(unsigned)(RENAME_NOREPLACE | RENAME_EXCHANGE)) return -EINVAL;
  int error = to ? node_path(to, request->names[1], target) : -ESTALE;
  if (!error) error = OR_ERRNO(renameat2(AT_FDCWD, request->path, AT_FDCWD, target, flags));
  if (!error) node_rename(request->node, request->names[0], to, request->names[1], flags & RENAME_EXCHANGE);
  return error;
}

ssize_t do_rename(struct request *request) {
  return move(request, ((const struct fuse_rename_in *)request->in)->newdir, 0);
}

ssize_t do_rename2(struct request *request) {
  const struct fuse_rename2_in *in = request->in;
  return move(request, in->newdir, in->flags);
}
