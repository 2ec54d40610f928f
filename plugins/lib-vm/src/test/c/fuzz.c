/* fuzz FOLDER: sends the file server seeded random requests, with that folder as its root. */
#include "server.h"

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

enum { ROUNDS = 150000, BUDGET = 16 << 10, MAX_HANDLES = 64 };

static const struct shape {
  uint32_t opcode;
  size_t fixed;
} SHAPES[] = {{FUSE_LOOKUP, 0},   {FUSE_LOOKUP, 0},     {FUSE_FORGET, 8},   {FUSE_BATCH_FORGET, 24},
              {FUSE_READLINK, 0}, {FUSE_SYMLINK, 0},    {FUSE_MKNOD, 16},   {FUSE_MKDIR, 8},
              {FUSE_UNLINK, 0},   {FUSE_RMDIR, 0},      {FUSE_RENAME, 8},   {FUSE_RENAME2, 16},
              {FUSE_LINK, 8},     {FUSE_GETATTR, 16},   {FUSE_SETATTR, 88}, {FUSE_STATFS, 0},
              {FUSE_ACCESS, 8},   {FUSE_OPEN, 8},       {FUSE_CREATE, 16},  {FUSE_OPENDIR, 8},
              {FUSE_READ, 40},    {FUSE_WRITE, 40},     {FUSE_READDIR, 40}, {FUSE_FALLOCATE, 32},
              {FUSE_RELEASE, 24}, {FUSE_RELEASEDIR, 24}, {FUSE_GETLK, 48},  {FUSE_SETLK, 48},
              {FUSE_SETLKW, 48},  {FUSE_FLUSH, 24},     {FUSE_INTERRUPT, 8}};
enum { KINDS = sizeof SHAPES / sizeof *SHAPES };

static uint64_t reply[MAX_MESSAGE / 8], newest = FUSE_ROOT_ID;

static uint64_t below(uint64_t bound) {
  return (uint64_t)random() % bound;
}

static uint64_t some_node(void) {
  return below(4) ? newest - below(newest < 12 ? newest : 12) : FUSE_ROOT_ID;
}

/* Usually returns a plausible value: a node, a handle, a small size or a mode. */
static uint64_t some_number(void) {
  const uint64_t choices[] = {0, 0, below(3), below(MAX_HANDLES), some_node(), 4096, S_IFREG | 0644,
                              MAX_DATA + below(2), -below(3), (uint64_t)random() << below(34)};
  return choices[below(sizeof choices / sizeof *choices)];
}

/* The request gets a block of its exact size, so that the sanitizer sees any read past it. */
static int send(uint32_t opcode, uint64_t node, const void *body, size_t size) {
  struct fuse_in_header *request = malloc(sizeof *request + size);
  *request = (struct fuse_in_header){.opcode = opcode, .nodeid = node};
  memcpy(request + 1, body, size);
  size_t length = serve(request, sizeof *request + size, reply);
  free(request);
  const struct fuse_out_header *out = (void *)reply;
  assert(length <= sizeof reply && (length == 0 || length == out->len));
  while (node_of(newest + 1)) newest++;
  for (struct fuse_out_header late; waits_finish_one(&late);) {}
  for (struct notification notification; cache_next_notification(&notification);) {}
  return out->error;
}

static int send_random(struct shape shape) {
  static const char *const NAMES[] = {"a", "b", "c", "d", "a", "b", "live", "..", "", "/a/b"};
  uint64_t body[64];
  for (size_t i = 0; i < shape.fixed / 8; i++) body[i] = some_number();
  char *end = (char *)body + shape.fixed;
  for (int i = 0; i < 2; i++) end = stpcpy(end, NAMES[below(sizeof NAMES / sizeof *NAMES)]) + 1;
  size_t size = (size_t)(end - (char *)body);
  return send(below(50) ? shape.opcode : (uint32_t)below(64), some_node(), body,
              below(20) ? size : below(size));
}

static void release_all(uint64_t since) {
  for (uint64_t handle = 0; handle < MAX_HANDLES; handle++) handle_close(handle);
  for (; since <= newest; since++) send(FUSE_FORGET, since, &(uint64_t){UINT64_MAX}, 8);
}

/* Returns how many names the guest can hold at once before it is refused. */
static int capacity(void) {
  uint64_t since = newest;
  int held = 0;
  for (char name[16];; held++) {
    snprintf(name, sizeof name, "n%05d", held);
    close(open(name, O_CREAT | O_WRONLY, 0600));
    int error = send(FUSE_LOOKUP, FUSE_ROOT_ID, name, strlen(name) + 1);
    if (error == -ENOMEM) break;
    assert(!error && held < BUDGET / (int)sizeof(struct node));
  }
  release_all(since);
  return held;
}

int main(int count, char **arguments) {
  if (count != 2 || chroot(arguments[1]) < 0 || chdir("/") < 0) return 2;
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20});
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){MAX_HANDLES, MAX_HANDLES});
  nodes_init(BUDGET, (char *[]){"/live", NULL});
  int at_first = capacity(), successes[KINDS] = {0};
  uint64_t since = newest;
  for (int round = 1; round <= ROUNDS; round++) {
    size_t kind = below(KINDS);
    /* The mode is 0, because FALLOC_FL_KEEP_SIZE could fill the disk despite RLIMIT_FSIZE. */
    if (SHAPES[kind].opcode == FUSE_FALLOCATE) {
      successes[kind] += !send(FUSE_FALLOCATE, FUSE_ROOT_ID,
                               (uint64_t[]){some_number(), some_number(), some_number(), 0}, 32);
    } else {
      successes[kind] += !send_random(SHAPES[kind]);
    }
    if (round % 1000 == 0) {
      release_all(since);
      since = newest;
    }
  }
  for (size_t kind = 0; kind < KINDS; kind++) assert(successes[kind]);
  assert(at_first > 0 && capacity() == at_first);
  puts("every operation succeeded at times, and all memory came back");
}
