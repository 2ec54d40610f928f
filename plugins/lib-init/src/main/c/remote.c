/* Mounts the host's files in a guest: three threads carry FUSE to and from the file server. */
#include "init.h"

#include <linux/fuse.h>
#include <pthread.h>
#include <sys/mount.h>
#include <sys/stat.h>

/* Above the largest message that the server agrees to. */
enum { BUFFER_SIZE = (256 + 8) << 10 };

static int device, server;

/* A message about a lock. A task has one request at a time, which bounds how many there are. */
struct message {
  struct message *next;
  bool is_request;
  size_t length;
  char bytes[];
};

static struct {
  pthread_mutex_t mutex;
  pthread_cond_t filled;
  struct message *first, **end;
} queue = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, &queue.first};

/*
 * The server has gone, so the host is about to end this guest. Until then, file operations block.
 */
static void *wait_forever(void) {
  for (;;) pause();
  return NULL;
}

static void send_to_server(const char *request, size_t length) {
  static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&sending);
  for (size_t done = 0; done < length;) {
    ssize_t count = write(server, request + done, length - done);
    if (count <= 0) wait_forever();
    done += (size_t)count;
  }
  pthread_mutex_unlock(&sending);
}

/* The kernel takes each message whole, in one write. */
static void send_to_kernel(const void *message, size_t length) {
  /* It refuses a reply to a request that it has given up on, which is harmless. */
  if (write(device, message, length) < 0 && errno == ENODEV) wait_forever();
}

static void defer(bool is_request, const char *bytes, size_t length) {
  struct message *message = malloc(sizeof *message + length);
  if (!message) fail("allocate a lock request");
  *message = (struct message){.is_request = is_request, .length = length};
  memcpy(message->bytes, bytes, length);
  pthread_mutex_lock(&queue.mutex);
  *queue.end = message;
  queue.end = &message->next;
  pthread_cond_signal(&queue.filled);
  pthread_mutex_unlock(&queue.mutex);
}

static struct message *next_deferred(void) {
  pthread_mutex_lock(&queue.mutex);
  while (!queue.first) pthread_cond_wait(&queue.filled, &queue.mutex);
  struct message *message = queue.first;
  queue.first = message->next;
  if (!queue.first) queue.end = &queue.first;
  pthread_mutex_unlock(&queue.mutex);
  return message;
}

/* Before a write lock may end, what was written through a shared mapping must reach the host. */
static void write_back_for(const struct message *message) {
  struct {
    struct fuse_in_header header;
    struct fuse_lk_in in;
  } request;
  if (message->length < sizeof request) return;
  memcpy(&request, message->bytes, sizeof request);
  if (request.header.opcode == FUSE_INTERRUPT || request.in.lk.type == F_WRLCK) return;
  struct {
    struct fuse_out_header header;
    struct fuse_notify_inval_inode_out inode;
  } drop = {{.len = sizeof drop, .error = FUSE_NOTIFY_INVAL_INODE}, {.ino = request.header.nodeid}};
  send_to_kernel(&drop, sizeof drop);
}

/* Dropping a file's pages waits for reads and writes, so the other two threads must not do it. */
static void *relay_locks(void *unused) {
  for ((void)unused;;) {
    struct message *message = next_deferred();
    if (message->is_request) {
      write_back_for(message);
      send_to_server(message->bytes, message->length);
    } else {
      send_to_kernel(message->bytes, message->length);
    }
    free(message);
  }
  return NULL;
}

static void answer(uint64_t unique, int error) {
  struct fuse_out_header reply = {.len = sizeof reply, .error = -error, .unique = unique};
  send_to_kernel(&reply, sizeof reply);
}

/* Answers a request itself where the server's answer is known, which saves a round trip. */
static void *send_requests(void *unused) {
  union {
    struct fuse_in_header header;
    char bytes[BUFFER_SIZE];
  } request;
  bool has_locked = false;
  for ((void)unused;;) {
    ssize_t length = read(device, request.bytes, sizeof request);
    if (length < 0 && errno != EINTR && errno != ENOENT) return wait_forever();
    if (length <= 0) continue;
    uint32_t opcode = request.header.opcode;
    /* An interrupt must not overtake the request that it is for. */
    if (opcode == FUSE_SETLK || opcode == FUSE_SETLKW || opcode == FUSE_INTERRUPT) {
      has_locked |= opcode != FUSE_INTERRUPT;
      defer(true, request.bytes, (size_t)length);
    } else if (opcode == FUSE_FLUSH && !has_locked) {
      /* All that the server does at a close is to release locks. */
      answer(request.header.unique, 0);
    } else if (opcode == FUSE_IOCTL) {
      answer(request.header.unique, ENOTTY);
    } else {
      send_to_server(request.bytes, (size_t)length);
    }
  }
}

/* A notification that drops only attributes waits for nothing, so any thread may pass it on. */
static bool drops_pages(const char *notification) {
  struct fuse_notify_inval_inode_out inode;
  memcpy(&inode, notification + sizeof(struct fuse_out_header), sizeof inode);
  return inode.off >= 0;
}

/* The server grants a lock by notifications that drop pages, and then the reply that awaits them. */
static void *receive_replies(void *unused) {
  char replies[BUFFER_SIZE];
  memset(replies, 0, sizeof(struct fuse_out_header));
  size_t held = 0;
  bool follows_drop = false;
  for ((void)unused;;) {
    struct fuse_out_header header;
    memcpy(&header, replies, sizeof header);
    if (held >= sizeof header && held >= header.len) {
      bool is_drop = header.unique == 0 && drops_pages(replies);
      if (is_drop || follows_drop) {
        defer(false, replies, header.len);
      } else {
        send_to_kernel(replies, header.len);
      }
      follows_drop = is_drop;
      held -= header.len;
      memmove(replies, replies + header.len, held);
    } else {
      ssize_t count = read(server, replies + held, sizeof replies - held);
      if (count <= 0) return wait_forever();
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
  if (!errno) errno = pthread_create(&unused, NULL, receive_replies, NULL);
  if (!errno) errno = pthread_create(&unused, NULL, relay_locks, NULL);
  if (errno) fail("start carrying the host's files");
}
