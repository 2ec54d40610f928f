/* Carries the tool's streams over the channel, and reports how it ended. */
#include "init.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

static struct tool tool;
static bool ended;

/* Input that the tool has not read yet. The host sends no more than its credit, which is WINDOW. */
static char input[WINDOW];
static size_t input_start, input_size;
static bool input_complete;
static uint32_t credit[3] = {0, WINDOW, WINDOW};

static void close_stream(int stream) {
  if (tool.streams[stream] < 0) return;
  close(tool.streams[stream]);
  tool.streams[stream] = -1;
  channel_send(END, stream, NULL, 0);
}

static size_t least(size_t one, size_t other) {
  return one < other ? one : other;
}

static void feed(void) {
  static uint32_t owed;
  if (tool.streams[0] >= 0 && input_size) {
    ssize_t count =
        write(tool.streams[0], input + input_start, least(input_size, WINDOW - input_start));
    if (count < 0 && errno != EAGAIN) close_stream(0);
    if (count > 0) {
      input_size -= (size_t)count;
      input_start = input_size ? (input_start + (size_t)count) % WINDOW : 0;
      owed += (uint32_t)count;
    }
  }
  if (owed >= WINDOW / 4) {
    channel_send_number(CREDIT, 0, owed);
    owed = 0;
  }
  if (input_complete && !input_size) close_stream(0);
}

static void receive(void) {
  struct frame frame;
  uint32_t number;
  channel_read(&frame, sizeof frame);
  if (frame.type == DATA && frame.stream == 0 && frame.length <= WINDOW - input_size) {
    size_t tail = (input_start + input_size) % WINDOW, first = least(frame.length, WINDOW - tail);
    channel_read(input + tail, first);
    channel_read(input, frame.length - first);
    input_size += frame.length;
  } else if (frame.type == END && frame.stream < 3 && frame.length == 0) {
    if (frame.stream == 0) input_complete = true;
    if (frame.stream != 0) close_stream(frame.stream);
  } else if (frame.type == CREDIT && frame.stream < 3 && frame.length == sizeof number) {
    channel_read(&number, sizeof number);
    credit[frame.stream] += number;
  } else if (frame.type == SIGNAL && frame.length == sizeof number) {
    channel_read(&number, sizeof number);
    if (!ended) kill(-tool.pid, (int)number);
  } else {
    errno = EPROTO;
    fail("read frame %d", frame.type);
  }
}

static void forward(int stream) {
  static char bytes[MOST_DATA];
  ssize_t count = read(tool.streams[stream], bytes, least(sizeof bytes, credit[stream]));
  if (count > 0) {
    credit[stream] -= (uint32_t)count;
    channel_send(DATA, stream, bytes, (uint32_t)count);
  } else if (count == 0 || errno != EAGAIN) {
    close_stream(stream);
  }
}

/* The tool stays unreaped until the rest are killed, so that its group's number is still its own. */
static void reap(int signals) {
  struct signalfd_siginfo unused;
  if (read(signals, &unused, sizeof unused) < 0) return;
  siginfo_t dead;
  while (dead.si_pid = 0, !waitid(P_ALL, 0, &dead, WEXITED | WNOHANG | WNOWAIT | __WALL) &&
                              dead.si_pid && dead.si_pid != tool.pid) {
    waitpid(dead.si_pid, NULL, __WALL);
  }
  if (dead.si_pid != tool.pid) return;
  tool_kill();
  bool out_of_memory = meter_tripped();
  while (waitpid(-1, NULL, __WALL) > 0) {}
  ended = true;
  enum exit_kind kind = tool.exec_error               ? NOT_STARTED
                        : out_of_memory               ? OUT_OF_MEMORY
                        : dead.si_code == CLD_EXITED ? EXITED
                                                      : SIGNALLED;
  channel_send_number(EXIT, kind, (uint32_t)(tool.exec_error ? tool.exec_error : dead.si_status));
  close_stream(0);
}

/* Ends when the host hangs up, so that the sandbox's cgroups can still be read after EXIT. */
void relay(struct tool started) {
  tool = started;
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  int signals = signalfd(-1, &child, SFD_NONBLOCK);
  MUST(signals, "watch the tool");
  for (reap(signals);; feed()) {
    enum { HOST = 3, CHILDREN, BROKER };
    struct pollfd events[] = {{tool.streams[0], input_size ? POLLOUT : 0, 0},
                              {credit[1] ? tool.streams[1] : -1, POLLIN, 0},
                              {credit[2] ? tool.streams[2] : -1, POLLIN, 0},
                              [HOST] = {channel_in, POLLIN, 0},
                              [CHILDREN] = {ended ? -1 : signals, POLLIN, 0},
                              [BROKER] = {ended ? -1 : tool.broker, POLLIN, 0}};
    if (poll(events, COUNT(events), -1) < 0 && errno != EINTR) fail("wait for the tool");
    if (events[0].revents & (POLLERR | POLLHUP)) close_stream(0);
    if (events[1].revents) forward(1);
    if (events[2].revents) forward(2);
    if (events[BROKER].revents & POLLIN) broker_answer(tool.broker, tool.pid);
    if (events[CHILDREN].revents) reap(signals);
    if (events[HOST].revents) receive();
  }
}
