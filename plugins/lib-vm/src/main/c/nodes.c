/* The tables of nodes and open files. */
#include "server.h"

#include <search.h>

/*
 * The most memory that a node uses, apart from its name: the struct, its table entries and malloc's
 * overhead.
 */
enum { NODE_COST = 192, MAX_HANDLES = 1 << 16 };

/* What malloc adds to a link's target. */
enum { TARGET_COST = 32 };

static struct node root = {.id = FUSE_ROOT_ID, .references = 1, .fd = -1, .type = S_IFDIR};
static void *by_id, *by_name;
static uint64_t last_id = FUSE_ROOT_ID;
static size_t budget_left;
static char **grants;

/* A handle is the file's own descriptor. */
static struct node *handles[MAX_HANDLES];
static int handles_used;

void nodes_init(size_t budget, char **grant_paths) {
  budget_left = budget;
  grants = grant_paths;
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

/* Removes a node's name, and returns its former parent. */
static struct node *detach(struct node *node) {
  struct node *parent = node->parent;
  if (!parent) return NULL;
  tdelete(node, &by_name, compare_names);
  budget_left += strlen(node->name);
  free(node->name);
  node->parent = NULL;
  node->name = NULL;
  parent->references--;
  return parent;
}

static void forget_target(struct node *node) {
  if (node->target) budget_left += TARGET_COST + strlen(node->target);
  free(node->target);
  node->target = NULL;
}

/* Returns false if the budget is exhausted. */
bool node_set_target(struct node *node, const char *target) {
  forget_target(node);
  size_t cost = TARGET_COST + strlen(target);
  if (budget_left < cost || !(node->target = strdup(target))) return false;
  budget_left -= cost;
  return true;
}

/* Frees a node that is no longer referenced, and then each ancestor that becomes unreferenced. */
static void free_if_unused(struct node *node) {
  while (node && !node->lookups && !node->references) {
    struct node *parent = detach(node);
    tdelete(node, &by_id, compare_ids);
    forget_target(node);
    free(node);
    budget_left += NODE_COST;
    node = parent;
  }
}

/* If the budget is exhausted the node stays nameless, and the guest has to look it up again. */
static bool attach(struct node *node, struct node *parent, const char *name) {
  if (budget_left < strlen(name) || child(parent, name) || !(node->name = strdup(name))) return false;
  node->parent = parent;
  if (!tsearch(node, &by_name, compare_names)) abort();
  budget_left -= strlen(name);
  parent->references++;
  return true;
}

static bool is_in_grant(const struct node *parent, const char *path) {
  bool listed = parent->in_grant;
  for (char **each = grants; *each && !listed; each++) listed = !strcmp(*each, path);
  return listed;
}

static bool has_cached_target(const struct node *node, const char *path) {
  char target[PATH_MAX];
  return read_link(path, target) >= 0 && !strcmp(target, node->target);
}

/*
 * A folder is identified by its name, so that the guest may cache it. A file is identified by its
 * inode. A link must also have the target that the guest has cached, since inodes are reused.
 */
static bool is_same_file(const struct node *node, const char *path, const struct stat *file) {
  if (node->type != (file->st_mode & S_IFMT)) return false;
  if (S_ISDIR(node->type)) return true;
  return node->device == file->st_dev && node->inode == file->st_ino &&
         (!node->target || has_cached_target(node, path));
}

/* Returns the node for a name, and counts the lookup. Returns NULL if the budget is exhausted. */
struct node *node_lookup(struct node *parent, const char *name, const char *path, struct stat *file) {
  parent->references++;
  struct node *node = child(parent, name);
  if (node && !is_same_file(node, path, file)) {
    detach(node);
    free_if_unused(node);
    node = NULL;
  }
  if (!node && budget_left >= NODE_COST + NAME_MAX && (node = malloc(sizeof *node))) {
    *node = (struct node){.id = ++last_id, .fd = -1, .in_grant = is_in_grant(parent, path)};
    budget_left -= NODE_COST;
    if (!tsearch(node, &by_id, compare_ids) || !attach(node, parent, name)) abort();
  }
  parent->references--;
  if (!node) return NULL;
  node->device = file->st_dev;
  node->inode = file->st_ino;
  node->type = file->st_mode & S_IFMT;
  node->lookups++;
  return node;
}

void node_forget(struct node *node, uint64_t lookups) {
  node->lookups -= lookups < node->lookups ? lookups : node->lookups;
  free_if_unused(node);
}

void node_unlink(struct node *parent, const char *name) {
  struct node *node = child(parent, name);
  if (node) free_if_unused(detach(node));
}

void node_rename(struct node *from, const char *name, struct node *to, const char *new, bool swap) {
  struct node *moved = child(from, name), *replaced = child(to, new);
  if (moved == replaced) return;
  from->references++;
  to->references++;
  if (moved) detach(moved);
  if (replaced) detach(replaced);
  if (moved) attach(moved, to, new);
  if (replaced && swap) attach(replaced, from, name);
  from->references--;
  free_if_unused(from);
  to->references--;
  free_if_unused(to);
}

int handle_add(struct node *node, int fd) {
  if (fd >= MAX_HANDLES) {
    close(fd);
    return -ENFILE;
  }
  handles[fd] = node;
  if (fd >= handles_used) handles_used = fd + 1;
  node->references++;
  node->opens++;
  node->fd = fd;
  return 0;
}

/* Returns a handle's descriptor. For an invalid handle it returns -1, which makes any call fail. */
int handle_fd(uint64_t handle) {
  return handle < MAX_HANDLES && handles[handle] ? (int)handle : -1;
}

struct node *handle_node(uint64_t handle) {
  return handle < MAX_HANDLES ? handles[handle] : NULL;
}

/* Returns a number that is greater than every handle. */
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
  node->references--;
  node->opens--;
  if (node->fd == fd) node->fd = -1;
  for (int other = 0; node->opens && node->fd < 0 && other < handles_used; other++) {
    if (handles[other] == node) node->fd = other;
  }
  free_if_unused(node);
  return 0;
}
