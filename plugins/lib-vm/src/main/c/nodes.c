/* The tables of nodes and open files. */
#include "server.h"

#include <search.h>

/* What a node costs at most beside its name: itself, its places in the tables, and malloc's own. */
enum { NODE_COST = 192, MOST_HANDLES = 1 << 16 };

static struct node root = {.id = FUSE_ROOT_ID, .holders = 1, .fd = -1, .type = S_IFDIR};
static void *by_id, *by_name;
static uint64_t last_id = FUSE_ROOT_ID;
static size_t room;
static char **live;

/* A handle is the file's own descriptor. */
static struct node *handles[MOST_HANDLES];
static int handles_used;

void nodes_begin(size_t budget, char **live_paths) {
  room = budget;
  live = live_paths;
}

static int order(uint64_t one, uint64_t other) {
  return (one > other) - (one < other);
}

static int compare_ids(const void *one, const void *other) {
  return order(((const struct node *)one)->id, ((const struct node *)other)->id);
}

static int compare_names(const void *one, const void *other) {
  const struct node *a = one, *b = other;
  return a->parent == b->parent ? strcmp(a->name, b->name) : order(a->parent->id, b->parent->id);
}

static struct node *found(void *entry) {
  return entry ? *(struct node **)entry : NULL;
}

struct node *node_of(uint64_t id) {
  return id == FUSE_ROOT_ID ? &root : found(tfind(&(struct node){.id = id}, &by_id, compare_ids));
}

static struct node *child(struct node *parent, const char *name) {
  return found(tfind(&(struct node){.parent = parent, .name = (char *)name}, &by_name, compare_names));
}

static bool prepend(char **at, const char *start, const char *name) {
  size_t length = strlen(name);
  if ((size_t)(*at - start) <= length) return false;
  *at -= length;
  memcpy(*at, name, length);
  *--*at = '/';
  return true;
}

/* Writes the path of a node, or of a name in it. The length bounds the walk, even round a cycle. */
int node_path(const struct node *node, const char *name, char path[PATH_MAX]) {
  char *at = path + PATH_MAX - 1;
  *at = 0;
  if (name && !prepend(&at, path, name)) return -ENAMETOOLONG;
  for (; node != &root; node = node->parent) {
    if (!node->parent) return -ENOENT;
    if (!prepend(&at, path, node->name)) return -ENAMETOOLONG;
  }
  if (!*at) *--at = '/';
  memmove(path, at, strlen(at) + 1);
  return 0;
}

/* Takes a node's name away, and returns the folder that had it. */
static struct node *detach(struct node *node) {
  struct node *parent = node->parent;
  if (!parent) return NULL;
  tdelete(node, &by_name, compare_names);
  room += strlen(node->name);
  free(node->name);
  node->parent = NULL;
  node->name = NULL;
  parent->holders--;
  return parent;
}

/* Frees a node that nothing needs any more, and then each above it of which that holds. */
static void sweep(struct node *node) {
  while (node && !node->lookups && !node->holders) {
    struct node *parent = detach(node);
    tdelete(node, &by_id, compare_ids);
    free(node);
    room += NODE_COST;
    node = parent;
  }
}

/* Without room the node stays nameless, and the guest has to look it up again. */
static bool attach(struct node *node, struct node *parent, const char *name) {
  if (room < strlen(name) || child(parent, name) || !(node->name = strdup(name))) return false;
  node->parent = parent;
  if (!tsearch(node, &by_name, compare_names)) abort();
  room -= strlen(name);
  parent->holders++;
  return true;
}

static bool is_live(const struct node *parent, const char *path) {
  bool listed = parent->live;
  for (char **each = live; *each && !listed; each++) listed = !strcmp(*each, path);
  return listed;
}

/* A folder is known by its name, so that the guest may keep that. A file is known by its inode. */
static bool is_still(const struct node *node, const struct stat *file) {
  return node->type == (file->st_mode & S_IFMT) &&
         (S_ISDIR(node->type) || (node->device == file->st_dev && node->inode == file->st_ino));
}

/* Counts one more look-up of a name that leads to this file. Returns NULL when out of room. */
struct node *node_enter(struct node *parent, const char *name, const char *path, struct stat *file) {
  parent->holders++;
  struct node *node = child(parent, name);
  if (node && !is_still(node, file)) {
    detach(node);
    sweep(node);
    node = NULL;
  }
  if (!node && room >= NODE_COST + NAME_MAX && (node = malloc(sizeof *node))) {
    *node = (struct node){.id = ++last_id, .fd = -1, .live = is_live(parent, path)};
    room -= NODE_COST;
    if (!tsearch(node, &by_id, compare_ids) || !attach(node, parent, name)) abort();
  }
  parent->holders--;
  if (!node) return NULL;
  node->device = file->st_dev;
  node->inode = file->st_ino;
  node->type = file->st_mode & S_IFMT;
  node->lookups++;
  return node;
}

void node_forget(struct node *node, uint64_t lookups) {
  node->lookups -= lookups < node->lookups ? lookups : node->lookups;
  sweep(node);
}

void node_unlink(struct node *parent, const char *name) {
  struct node *node = child(parent, name);
  if (node) sweep(detach(node));
}

void node_rename(struct node *from, const char *name, struct node *to, const char *new, bool swap) {
  struct node *moved = child(from, name), *replaced = child(to, new);
  if (moved == replaced) return;
  from->holders++;
  to->holders++;
  if (moved) detach(moved);
  if (replaced) detach(replaced);
  if (moved) attach(moved, to, new);
  if (replaced && swap) attach(replaced, from, name);
  from->holders--;
  sweep(from);
  to->holders--;
  sweep(to);
}

int handle_add(struct node *node, int fd) {
  if (fd >= MOST_HANDLES) {
    close(fd);
    return -ENFILE;
  }
  handles[fd] = node;
  if (fd >= handles_used) handles_used = fd + 1;
  node->holders++;
  node->opens++;
  node->fd = fd;
  return 0;
}

/* Returns -1, with which every call fails, unless the guest has opened this. */
int handle_fd(uint64_t handle) {
  return handle < MOST_HANDLES && handles[handle] ? (int)handle : -1;
}

struct node *handle_node(uint64_t handle) {
  return handle < MOST_HANDLES ? handles[handle] : NULL;
}

/* No handle has this number, or a higher one. */
int handles_end(void) {
  return handles_used;
}

int handle_close(uint64_t handle) {
  int fd = handle_fd(handle);
  if (fd < 0) return -EBADF;
  locks_release(handle);
  struct node *node = handles[fd];
  handles[fd] = NULL;
  close(fd);
  node->holders--;
  node->opens--;
  if (node->fd == fd) node->fd = -1;
  for (int other = 0; node->opens && node->fd < 0 && other < handles_used; other++) {
    if (handles[other] == node) node->fd = other;
  }
  sweep(node);
  return 0;
}
