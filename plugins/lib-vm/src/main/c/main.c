/* file-server BUDGET [LIVE_PATH...], with a listening socket as descriptor 3. */
#include "server.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>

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

int main(int count, char **arguments) {
  static uint64_t request[MOST_MESSAGE / 8], reply[MOST_MESSAGE / 8];
  if (count < 2) return 2;
  nodes_begin(strtoull(arguments[1], NULL, 10), arguments + 2);
  /* The guest has applied the tool's own. */
  umask(0);
  signal(SIGXFSZ, SIG_IGN);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  int guest = accept(LISTENER, NULL, NULL);
  close(LISTENER);
  struct fuse_in_header *header = (void *)request;
  while (transfer(guest, header, sizeof *header, false)) {
    if (header->len < sizeof *header || header->len > sizeof request) return 1;
    if (!transfer(guest, header + 1, header->len - sizeof *header, false)) break;
    if (!transfer(guest, reply, serve(request, header->len, reply), true)) break;
  }
  return 0;
}
