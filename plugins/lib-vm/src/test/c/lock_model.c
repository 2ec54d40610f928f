/*
 * lock_model FOLDER: sends seeded random lock requests to the file server, and makes the same
 * requests to Linux on a second file. The results must agree, and so must the locks that a host
 * process sees.
 */
#include "server.h"

#include <assert.h>
#include <stdio.h>

enum { ROUNDS = 30000, OWNERS = 4, BYTES = 12 };

static uint64_t reply[MAX_MESSAGE / 8], unique, node;
static const struct fuse_out_header *const answer = (void *)reply;

/* Returns the reply's error, or 1 if there is no reply yet. */
static int send(uint32_t opcode, uint64_t to, const void *body, size_t size) {
  uint64_t request[32];
  *(struct fuse_in_header *)request = (struct fuse_in_header){.opcode = opcode, .unique = ++unique, .nodeid = to};
  memcpy((struct fuse_in_header *)request + 1, body, size);
  return serve(request, sizeof(struct fuse_in_header) + size, reply) ? answer->error : 1;
}

static uint64_t open_served(int mode) {
  assert(!send(FUSE_OPEN, node, &(struct fuse_open_in){.flags = (uint32_t)mode}, sizeof(struct fuse_open_in)));
  return ((const struct fuse_open_out *)(answer + 1))->fh;
}

static void release(uint64_t handle) {
  assert(!send(FUSE_RELEASE, node, &(struct fuse_release_in){.fh = handle}, sizeof(struct fuse_release_in)));
}

static int send_lock(uint32_t opcode, uint64_t handle, uint64_t owner, int type, uint64_t start, uint64_t end) {
  struct fuse_lk_in in = {.fh = handle, .owner = owner, .lk = {start, end, (uint32_t)type, 0}};
  return send(opcode, node, &in, sizeof in);
}

/* Returns the strongest lock that others have on a byte. */
static int held_at(int fd, int byte) {
  struct flock reading = {.l_type = F_RDLCK, .l_start = byte, .l_len = 1}, writing = reading;
  writing.l_type = F_WRLCK;
  assert(!fcntl(fd, F_OFD_GETLK, &reading) && !fcntl(fd, F_OFD_GETLK, &writing));
  return reading.l_type != F_UNLCK ? F_WRLCK : writing.l_type;
}

static void compare_with_linux(int served) {
  static const int MODES[OWNERS] = {O_RDONLY, O_WRONLY, O_RDWR, O_RDWR};
  int reference = open("twin", O_RDWR | O_CREAT, 0600), fds[OWNERS], refusals = 0;
  uint64_t handles[OWNERS];
  for (int owner = 0; owner < OWNERS; owner++) {
    handles[owner] = open_served(MODES[owner]);
    fds[owner] = open("twin", MODES[owner]);
  }
  for (int round = 0; round < ROUNDS; round++) {
    int owner = (int)(random() % OWNERS), type = (int[]){F_RDLCK, F_WRLCK, F_UNLCK}[random() % 3];
    int start = (int)(random() % BYTES), length = (int)(random() % 5);
    if (MODES[owner] == (type == F_RDLCK ? O_WRONLY : O_RDONLY) && type != F_UNLCK) continue;
    if (random() % 4 == 0) {
      release(handles[owner]);
      close(fds[owner]);
      handles[owner] = open_served(MODES[owner]);
      fds[owner] = open("twin", MODES[owner]);
    } else {
      struct flock range = {.l_type = (short)type, .l_start = start, .l_len = length};
      int expected = OR_ERRNO(fcntl(fds[owner], F_OFD_SETLK, &range));
      uint64_t end = length ? (uint64_t)(start + length - 1) : END_OF_FILE;
      assert(send_lock(FUSE_SETLK, handles[owner], (uint64_t)owner, type, (uint64_t)start, end) == expected);
      refusals += expected == -EAGAIN;
    }
    for (int byte = 0; byte < BYTES + 6; byte++) assert(held_at(served, byte) == held_at(reference, byte));
  }
  assert(refusals > 0 && refusals < ROUNDS / 2);
  for (int owner = 0; owner < OWNERS; owner++) release(handles[owner]);
}

static void refuse_bad_requests_and_too_many(int served) {
  uint64_t handle = open_served(O_RDWR), count = 0;
  assert(send_lock(FUSE_SETLK, handle, 1, 7, 0, 0) == -EINVAL);
  assert(send_lock(FUSE_SETLK, handle, 1, F_WRLCK, 5, 4) == -EINVAL);
  assert(send_lock(FUSE_SETLK, handle, 1, F_WRLCK, 0, UINT64_MAX) == -EINVAL);
  assert(send_lock(FUSE_SETLK, (uint64_t)served, 1, F_WRLCK, 0, 0) == -EBADF);
  struct fuse_lk_in flagged = {.fh = handle, .lk.type = F_WRLCK, .lk_flags = 2};
  assert(send(FUSE_SETLK, node, &flagged, sizeof flagged) == -EINVAL);
  assert(held_at(served, 0) == F_UNLCK);
  while (!send_lock(FUSE_SETLK, handle, 1, F_WRLCK, 2 * count, 2 * count)) count++;
  assert(answer->error == -ENOLCK && count == MAX_LOCKS - 1 && held_at(served, 0) == F_WRLCK);
  assert(!send(FUSE_FLUSH, node, &(struct fuse_flush_in){.fh = handle, .lock_owner = 1}, sizeof(struct fuse_flush_in)));
  assert(held_at(served, 0) == F_UNLCK);
  release(handle);
}

static void wait_and_interrupt(void) {
  uint64_t handle = open_served(O_RDWR);
  struct fuse_out_header late;
  assert(!send_lock(FUSE_SETLK, handle, 1, F_WRLCK, 1, 1) && !send_lock(FUSE_SETLK, handle, 2, F_WRLCK, 2, 2));
  assert(send_lock(FUSE_SETLKW, handle, 1, F_WRLCK, 2, 2) == 1);
  uint64_t first = unique;
  assert(send_lock(FUSE_SETLKW, handle, 2, F_WRLCK, 1, 1) == -EDEADLK);
  assert(send_lock(FUSE_SETLKW, handle, 3, F_WRLCK, 2, 2) == 1);
  uint64_t second = unique;
  assert(!waits_finish_one(&late));
  send(FUSE_INTERRUPT, 0, &second, sizeof second);
  assert(waits_finish_one(&late) && late.unique == second && late.error == -EINTR);
  assert(!send_lock(FUSE_SETLK, handle, 2, F_UNLCK, 2, 2));
  assert(waits_finish_one(&late) && late.unique == first && !late.error);
  assert(waits_timeout() == -1);
  release(handle);
}

static void refuse_a_guest_without_locks(void) {
  uint32_t offer[] = {FUSE_KERNEL_VERSION, 31, 0, FUSE_POSIX_LOCKS | FUSE_FLOCK_LOCKS};
  assert(!send(FUSE_INIT, 0, offer, sizeof offer));
  offer[3] = FUSE_POSIX_LOCKS;
  assert(send(FUSE_INIT, 0, offer, sizeof offer) == -EPROTO);
}

int main(int count, char **arguments) {
  if (count != 2 || chroot(arguments[1]) < 0 || chdir("/") < 0) return 2;
  nodes_init(1 << 20, (char *[]){"/served", NULL});
  int served = open("served", O_RDWR | O_CREAT, 0600);
  assert(!send(FUSE_LOOKUP, FUSE_ROOT_ID, "served", sizeof "served"));
  node = ((const struct fuse_entry_out *)(answer + 1))->nodeid;
  refuse_a_guest_without_locks();
  refuse_bad_requests_and_too_many(served);
  wait_and_interrupt();
  assert(dup(served) == served + 1 && !close(served + 1));
  compare_with_linux(served);
  puts("the server's locks are as Linux's");
}
