/* file-server BUDGET [GRANT_PATH...], with a listening socket as descriptor 3. */
#include "server.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { LISTENER = 3 };

static bool transfer(int guest, void *bytes, size_t length, bool sending) {
  for (char *at = bytes; length;) {
    ssize_t count = sending ? write(guest, at, length) : read(guest, at, length);
    if (count <= 0) return false;
    at += count;
    length -= (size_t)count;
  }
  return true;
}

/* Sends the reply in one write with the last notification, which saves the guest an interrupt. */
static bool send_reply(int guest, void *reply, size_t length) {
  struct notification notification, next;
  if (!cache_next_notification(&notification)) return transfer(guest, reply, length, true);
  for (; cache_next_notification(&next); notification = next) {
    if (!transfer(guest, &notification, sizeof notification, true)) return false;
  }
  struct iovec parts[] = {{&notification, sizeof notification}, {reply, length}};
  return writev(guest, parts, 2) == (ssize_t)(sizeof notification + length);
}

/* Answers waiting lock requests until the guest sends more. Returns false if it has gone. */
static bool await_request(int guest) {
  for (;;) {
    for (struct fuse_out_header reply; waits_finish_one(&reply);) {
      if (!send_reply(guest, &reply, sizeof reply)) return false;
    }
    int timeout = waits_timeout();
    if (timeout < 0 || poll(&(struct pollfd){guest, POLLIN, 0}, 1, timeout) > 0) return true;
  }
}

/* A path that is not absolute would match no grant, whose files the guest would then cache. */
static bool are_valid(int count, char **arguments) {
  if (count < 2 || !arguments[1][0] || arguments[1][strspn(arguments[1], "0123456789")]) return false;
  for (int i = 2; i < count; i++) {
    if (arguments[i][0] != '/') return false;
  }
  return true;
}

int main(int count, char **arguments) {
  static uint64_t request[MAX_MESSAGE / 8], reply[MAX_MESSAGE / 8];
  if (!are_valid(count, arguments)) {
    fputs("the file server takes a number of bytes, and then absolute paths\n", stderr);
    return 2;
  }
  nodes_init(strtoull(arguments[1], NULL, 10), arguments + 2);
  /* The guest has already applied the tool's umask. */
  umask(0);
  signal(SIGXFSZ, SIG_IGN);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  int guest = accept(LISTENER, NULL, NULL);
  close(LISTENER);
  struct fuse_in_header *header = (void *)request;
  while (await_request(guest) && transfer(guest, header, sizeof *header, false)) {
    if (header->len < sizeof *header || header->len > sizeof request) return 1;
    if (!transfer(guest, header + 1, header->len - sizeof *header, false)) break;
    if (!send_reply(guest, reply, serve(request, header->len, reply))) break;
  }
  return 0;
}
