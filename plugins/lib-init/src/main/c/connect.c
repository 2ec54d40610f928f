/*
 * Before Landlock 9, nothing in the kernel keeps a tool from a Unix socket of the host that lies in a
 * granted folder. So the init makes each of the tool's connections, to a copy of the address, and to
 * a named Unix socket only if that lies in a private folder. It does so for every kind of socket:
 * if any call went on in the kernel, the tool could swap its descriptor and address after the check.
 */
#include "broker.h"

#include <stddef.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum { MAX_WAITING = 256, RETRY_MS = 2 };

/* A connection that is being made. target is the socket file that the address leads to, or -1. */
static struct connection {
  struct request request;
  int socket, target;
  bool started;
  union {
    struct sockaddr any;
    struct sockaddr_un named;
    char bytes[sizeof(struct sockaddr_storage) + 1];
  } address;
  socklen_t size;
} waiting[MAX_WAITING];
static size_t waiting_count;

bool connect_is_brokered(void) {
  return setting(STEP_CONNECT_FOR_TOOL) && landlock_abi() < 9;
}

/* Returns 0 if that is unknown. */
static uint64_t mount_of(int at, const char *path) {
  struct statx found;
  bool known = statx(at, path, AT_EMPTY_PATH, STATX_MNT_ID, &found) == 0 && found.stx_mask & STATX_MNT_ID;
  return known ? found.stx_mnt_id : 0;
}

/* Each private folder is a mount of its own, so no file of the host can be linked into it. */
static bool is_private(int file) {
  uint64_t own = mount_of(file, "");
  FOR_STEPS(step) {
    if (step->kind == STEP_PRIVATE_FOLDER && own && mount_of(AT_FDCWD, step->first) == own) return true;
  }
  return false;
}

/* Replaces a socket's path with one that cannot lead elsewhere later. Returns 0 or -errno. */
static int pin_path(struct connection *connection) {
  struct sockaddr_un *named = &connection->address.named;
  /* An abstract name belongs to the sandbox's own network namespace. */
  if (named->sun_family != AF_UNIX || !named->sun_path[0]) return 0;
  connection->target = request_open(&connection->request, AT_FDCWD, named->sun_path, 0);
  if (connection->target < 0) return -errno;
  if (!is_private(connection->target)) return -EACCES;
  snprintf(named->sun_path, sizeof named->sun_path, "/proc/self/fd/%d", connection->target);
  connection->size = sizeof *named;
  return 0;
}

/* The init must not block, so it tries again later where the tool's own call would have waited. */
static int attempt(struct connection *connection) {
  int flags = fcntl(connection->socket, F_GETFL);
  fcntl(connection->socket, F_SETFL, flags | O_NONBLOCK);
  int error = connect(connection->socket, &connection->address.any, connection->size) ? errno : 0;
  fcntl(connection->socket, F_SETFL, flags);
  if (error == EISCONN && connection->started) return 0;
  if (flags & O_NONBLOCK || (error != EINPROGRESS && error != EALREADY && error != EAGAIN)) {
    return -error;
  }
  connection->started = true;
  return PENDING;
}

static void release(const struct connection *connection) {
  if (connection->socket >= 0) close(connection->socket);
  if (connection->target >= 0) close(connection->target);
}

static int begin(struct connection *connection) {
  const __u64 *args = connection->request.call.data.args;
  connection->size = (socklen_t)args[2];
  if (connection->size > sizeof(struct sockaddr_storage)) return -EINVAL;
  connection->socket = request_descriptor(&connection->request, (int)args[0]);
  if (connection->socket < 0) return -errno;
  if (request_read(&connection->request, args[1], &connection->address, connection->size) !=
      (ssize_t)connection->size) {
    return -EFAULT;
  }
  int result = pin_path(connection);
  if (result == 0) result = attempt(connection);
  /* On loopback, the handshake is nearly always over by now. */
  return result == PENDING ? attempt(connection) : result;
}

int connect_answer(const struct request *request) {
  struct connection connection = {.request = *request, .socket = -1, .target = -1};
  int result = begin(&connection);
  if (result == PENDING && waiting_count == MAX_WAITING) result = -ETIMEDOUT;
  if (result == PENDING) {
    waiting[waiting_count++] = connection;
  } else {
    release(&connection);
  }
  return result;
}

/* Tries the waiting connections again. Returns the milliseconds until the next try, or -1. */
int connect_retry(void) {
  for (size_t i = waiting_count; i-- > 0;) {
    int result = request_is_waiting(&waiting[i].request) ? attempt(&waiting[i]) : -EINTR;
    if (result == PENDING) continue;
    release(&waiting[i]);
    broker_reply(&waiting[i].request, result);
    waiting[i] = waiting[--waiting_count];
  }
  return waiting_count ? RETRY_MS : -1;
}
