/*
 * Reads and writes the standard streams as the daemon asks, and tells it of signals. Each stream has
 * a thread, so one that blocks holds up neither another nor a signal. The daemon awaits the answer
 * to one request on a stream before it sends the next.
 */
#include "client.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

/* After a signal, the daemon ends a call within two grace periods of 2 s, unless it hangs. */
enum { SIGNAL_TIMEOUT_MS = 20000, STACK_BYTES = 256 << 10 };

struct stream {
  int fd;
  /* The frame that carries the cause of a failure. For an output, it is empty after a success. */
  int report;
  bool has_thread;
  sem_t requested;
  size_t length;
  char *bytes;
};

static char buffers[3][MAX_CHUNK];
static struct stream streams[3];
static bool stderr_is_in_line;

/* Tells whether to try again. Another program may have made the descriptor non-blocking. */
static bool should_retry(int fd, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  poll(&(struct pollfd){fd, event, 0}, 1, -1);
  return true;
}

/* Returns an empty string, or the cause of the failure. */
static const char *write_all(int fd, const char *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t count = write(fd, bytes + done, length - done);
    if (count < 0 && !should_retry(fd, POLLOUT)) return strerror(errno);
    if (count > 0) done += (size_t)count;
  }
  return "";
}

static void report(const struct stream *stream, const char *cause) {
  send_frame(stream->report, cause, strlen(cause));
}

static void read_once(struct stream *stream) {
  ssize_t count;
  while ((count = read(stream->fd, stream->bytes, stream->length)) < 0) {
    if (!should_retry(stream->fd, POLLIN)) return report(stream, strerror(errno));
  }
  /* A pipe gives 64 KiB at a time. Larger frames cost fewer round trips. */
  for (int waiting; count >= PIPE_BUF && count < MAX_CHUNK && !ioctl(stream->fd, FIONREAD, &waiting) && waiting > 0;) {
    ssize_t more = read(stream->fd, stream->bytes + count, (size_t)(MAX_CHUNK - count));
    if (more <= 0) break;
    count += more;
  }
  send_frame(FRAME_INPUT, stream->bytes, (size_t)count);
}

static void *serve_stream(void *argument) {
  struct stream *stream = argument;
  for (;;) {
    if (sem_wait(&stream->requested)) continue;
    if (stream->fd == STDIN_FILENO) {
      read_once(stream);
    } else {
      report(stream, write_all(stream->fd, stream->bytes, stream->length));
    }
  }
  return NULL;
}

static void request(int fd, int report_type, size_t length) {
  struct stream *stream = &streams[fd];
  if (!stream->has_thread) {
    pthread_t thread;
    pthread_attr_t attributes;
    *stream = (struct stream){.fd = fd, .report = report_type, .bytes = buffers[fd]};
    sem_init(&stream->requested, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int error = pthread_create(&thread, &attributes, serve_stream, stream);
    if (error) return report(stream, strerror(error));
    stream->has_thread = true;
  }
  stream->length = length;
  sem_post(&stream->requested);
}

/* Returns false if the daemon has gone, or has broken the protocol. */
static bool take_frame(void) {
  int type;
  size_t length;
  unsigned char status;
  if (!receive_header(&type, &length)) return false;
  if (type == FRAME_EXIT && length == 1 && receive_payload(&status, 1)) _exit(status);
  if (type == FRAME_READ && !length) {
    request(STDIN_FILENO, FRAME_READ_FAILED, MAX_CHUNK);
    return true;
  }
  int fd = type == FRAME_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
  if ((type != FRAME_STDOUT && type != FRAME_STDERR) || !length || !receive_payload(buffers[fd], length)) return false;
  if (fd == STDERR_FILENO) stderr_is_in_line = buffers[fd][length - 1] != '\n';
  request(fd, fd == STDOUT_FILENO ? FRAME_STDOUT_WRITTEN : FRAME_STDERR_WRITTEN, length);
  return true;
}

/* Treats signals as the JVM does. One that was ignored at the start, as by nohup, stays ignored. */
static sigset_t block_termination_signals(void) {
  static const int FORWARDED[] = {SIGHUP, SIGINT, SIGTERM}, IGNORED[] = {SIGPIPE, SIGQUIT, SIGXFSZ};
  sigset_t blocked;
  sigemptyset(&blocked);
  for (size_t i = 0; i < COUNT(FORWARDED); i++) {
    struct sigaction action;
    if (!sigaction(FORWARDED[i], NULL, &action) && action.sa_handler != SIG_IGN) sigaddset(&blocked, FORWARDED[i]);
  }
  for (size_t i = 0; i < COUNT(IGNORED); i++) signal(IGNORED[i], SIG_IGN);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  return blocked;
}

void relay(const char *stdout_if_lost) {
  sigset_t signals = block_termination_signals();
  struct pollfd sources[] = {{daemon_socket, POLLIN, 0}, {signalfd(-1, &signals, SFD_CLOEXEC), POLLIN, 0}};
  /* The signals then end this process, and so the tool. */
  if (sources[1].fd < 0) sigprocmask(SIG_UNBLOCK, &signals, NULL);
  int first_signal = 0;
  for (bool connected = send_frame(FRAME_START, NULL, 0); connected;) {
    int ready = poll(sources, COUNT(sources), first_signal ? SIGNAL_TIMEOUT_MS : -1);
    if (!ready) _exit(STATUS_SIGNAL_BASE + first_signal);
    if (ready < 0) continue;
    struct signalfd_siginfo arrived;
    if (sources[1].revents && read(sources[1].fd, &arrived, sizeof arrived) == sizeof arrived) {
      unsigned char number = (unsigned char)arrived.ssi_signo;
      if (!first_signal) first_signal = number;
      send_frame(FRAME_SIGNAL, &number, 1);
    }
    if (sources[0].revents) connected = take_frame();
  }
  /* These writes may block. */
  sigprocmask(SIG_UNBLOCK, &signals, NULL);
  const char *message = "\naegis: the daemon has ended, and the tool with it. Try again\n";
  if (!stderr_is_in_line) message++;
  write_all(STDERR_FILENO, message, strlen(message));
  if (!streams[STDOUT_FILENO].has_thread) write_all(STDOUT_FILENO, stdout_if_lost, strlen(stdout_if_lost));
  _exit(STATUS_NOT_RUN);
}
