/* Mounts the host's files in a guest: two threads carry FUSE to and from the file server. */
#include "init.h"

#include <linux/fuse.h>
#include <pthread.h>
#include <sys/mount.h>
#include <sys/stat.h>

/* Above the largest message that the server agrees to. */
enum { ROOM = (256 + 8) << 10 };

static int device, server;

/* The server has gone, so the host is about to end this guest. Until then, files only wait. */
static void *give_up(void) {
  for (;;) pause();
  return NULL;
}

static void *send_requests(void *unused) {
  static char request[ROOM];
  for ((void)unused;;) {
    ssize_t length = read(device, request, sizeof request);
    if (length < 0 && errno != EINTR && errno != ENOENT) return give_up();
    for (ssize_t done = 0, count; done < length; done += count) {
      count = write(server, request + done, (size_t)(length - done));
      if (count <= 0) return give_up();
    }
  }
}

/* The kernel takes each reply whole, in one write. */
static void *take_replies(void *unused) {
  static char replies[ROOM];
  size_t held = 0;
  for ((void)unused;;) {
    uint32_t length;
    memcpy(&length, replies, sizeof length);
    if (held >= sizeof(struct fuse_out_header) && held >= length) {
      /* It refuses a reply to a request that it has given up on, which is no matter. */
      if (write(device, replies, length) < 0 && errno == ENODEV) return give_up();
      held -= length;
      memmove(replies, replies + length, held);
    } else {
      ssize_t count = read(server, replies + held, sizeof replies - held);
      if (count <= 0) return give_up();
      held += (size_t)count;
    }
  }
}

void remote_mount(const char *path, int link) {
  server = link;
  device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
  MUST(device, "open the guest's /dev/fuse");
  char options[96];
  snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device);
  mkdir(path, 0755);
  MUST(mount("host", path, "fuse", MS_NOSUID | MS_NODEV, options), "mount the host's files");
  pthread_t unused;
  errno = pthread_create(&unused, NULL, send_requests, NULL);
  if (!errno) errno = pthread_create(&unused, NULL, take_replies, NULL);
  if (errno) fail("start carrying the host's files");
}
