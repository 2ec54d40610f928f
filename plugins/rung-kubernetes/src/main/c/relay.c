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
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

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
  /* With this, the thread that has just sent cannot get ahead of one that is waiting. */
  static pthread_mutex_t next = PTHREAD_MUTEX_INITIALIZER;
  static struct {
    struct header header;
    char payload[MAX_PAYLOAD];
  } message;
  pthread_mutex_lock(&next);
  pthread_mutex_lock(&sending);
  pthread_mutex_unlock(&next);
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

void start_thread(void *(*run)(void *)) {
  pthread_t unused;
  errno = pthread_create(&unused, NULL, run, NULL);
  if (errno) fail("start", "a thread");
}

/* The relay outlasts the init, since the host may still want the files. */
static void *forward_output(void *unused) {
  static char bytes[MAX_PAYLOAD];
  for (ssize_t count; (count = read(init, bytes, sizeof bytes)) > 0;) {
    send_message(CHANNEL, bytes, (size_t)count);
  }
  send_message(ENDED, "", 0);
  return unused;
}

/* Shows the host, at most once a second, that the node is there. Any other message does so too. */
static void answer_heartbeat(void) {
  static time_t last;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (now.tv_sec == last || pthread_mutex_trylock(&sending)) return;
  if (!write_all(1, &(struct header){HEARTBEAT, 0}, sizeof(struct header))) _exit(0);
  pthread_mutex_unlock(&sending);
  last = now.tv_sec;
}

void relay(int socket, unsigned silence_seconds) {
  init = socket;
  signal(SIGPIPE, SIG_IGN);
  signal(SIGALRM, SIG_DFL);
  start_thread(forward_output);
  collect_start();
  for (;;) {
    static _Alignas(struct file_entry) char payload[MAX_PAYLOAD + 2];
    struct header header;
    alarm(silence_seconds);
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
