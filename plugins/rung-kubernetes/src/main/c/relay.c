/*
 * Carries the init's channel inside messages. When the host has been silent for too long, SIGALRM
 * ends this process, wherever it is blocked. The init then finds its channel closed, and exits.
 */
#include "connector.h"

#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <time.h>

struct header {
  uint32_t kind, length;
};

static int init = -1;
static unsigned timeout;

bool write_all(int fd, const void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t count = write(fd, (const char *)bytes + done, length - done);
    if (count < 0) return false;
    done += (size_t)count;
  }
  return true;
}

static void read_from_host(void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t count = read(0, (char *)bytes + done, length - done);
    if (count <= 0) _exit(0);
    done += (size_t)count;
  }
}

void send_message(enum kind kind, const void *payload, size_t length) {
  static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
  static struct {
    struct header header;
    char payload[MAX_PAYLOAD];
  } message;
  pthread_mutex_lock(&sending);
  message.header = (struct header){kind, (uint32_t)length};
  memcpy(message.payload, payload, length);
  if (!write_all(1, &message, sizeof message.header + length)) _exit(0);
  pthread_mutex_unlock(&sending);
}

void fail(const char *action, const char *subject) {
  char text[PATH_MAX];
  snprintf(text, sizeof text, "cannot %s %.3000s: %s", action, subject, strerror(errno));
  if (init < 0) {
    dprintf(2, "%s\n", text);
  } else {
    send_message(FAILED, text, strlen(text));
  }
  _exit(1);
}

void postpone_timeout(void) {
  alarm(timeout);
}

static void *forward_output(void *unused) {
  static char bytes[MAX_PAYLOAD];
  for (ssize_t count; (count = read(init, bytes, sizeof bytes)) > 0;) {
    send_message(CHANNEL, bytes, (size_t)count);
  }
  send_message(ENDED, "", 0);
  _exit(0);
  return unused;
}

/* Answers at most once a second, so that the host can tell that the node is still there. */
static void answer_heartbeat(void) {
  static time_t last;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (now.tv_sec != last) send_message(HEARTBEAT, "", 0);
  last = now.tv_sec;
}

void relay(int socket, unsigned silence_seconds) {
  init = socket;
  timeout = silence_seconds;
  signal(SIGPIPE, SIG_IGN);
  signal(SIGALRM, SIG_DFL);
  pthread_t unused;
  errno = pthread_create(&unused, NULL, forward_output, NULL);
  if (errno) fail("start", "a thread");
  for (;;) {
    static _Alignas(struct file_entry) char payload[MAX_PAYLOAD + 2];
    struct header header;
    postpone_timeout();
    read_from_host(&header, sizeof header);
    errno = EPROTO;
    if (header.length > MAX_PAYLOAD) fail("read", "a message that is too long");
    read_from_host(payload, header.length);
    payload[header.length] = payload[header.length + 1] = 0;
    switch (header.kind) {
    case HEARTBEAT: break;
    /* If the init has gone, the other thread reports that. */
    case CHANNEL: write_all(init, payload, header.length); break;
    case KILL: shutdown(init, SHUT_WR); break;
    default: transfer_receive(header.kind, payload, header.length);
    }
    answer_heartbeat();
  }
}
