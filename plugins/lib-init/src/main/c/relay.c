/* The init's loop while the tool runs. It serves ready descriptors and reports the exit. */
#include "init.h"

#include <sys/signalfd.h>
#include <sys/wait.h>

static struct tool tool;
static bool ended;

static void receive(void) {
  struct frame frame = channel_read_header();
  uint32_t number;
  if (frame.type == FRAME_SIGNAL && frame.length == sizeof number) {
    channel_read(&number, sizeof number);
    if (!ended) kill(-tool.pid, (int)number);
  } else if (!streams_receive(frame) && !network_receive(frame)) {
    REFUSE("read frame %d", frame.type);
  }
}

/*
 * The tool is not reaped until the rest are killed, so that its process group's id cannot be
 * reused.
 */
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
  network_accept();
  enum exit_kind kind = tool.exec_error              ? TOOL_NOT_STARTED
                        : out_of_memory              ? TOOL_OUT_OF_MEMORY
                        : dead.si_code == CLD_EXITED ? TOOL_EXITED
                                                     : TOOL_SIGNALLED;
  if (kind != TOOL_EXITED || dead.si_status) home_check_room();
  channel_send_number(FRAME_EXIT, kind,
                      (uint32_t)(tool.exec_error ? tool.exec_error : dead.si_status));
  streams_close(0);
}

/* Ends when the host hangs up, so that the sandbox's cgroups can still be read after EXIT. */
void relay(struct tool started) {
  tool = started;
  for (int id = 0; id < 3; id++) streams_open(id, tool.streams[id]);
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  int signals = signalfd(-1, &child, SFD_NONBLOCK);
  MUST(signals, "watch the tool");
  home_check_room_at_times();
  bool has_hung_up = false;
  for (reap(signals);;) {
    enum { HOST, CHILDREN, BROKER, RESOLVER, LISTENERS, FIRST_STREAM };
    static struct pollfd events[FIRST_STREAM + MAX_STREAMS];
    events[HOST] = (struct pollfd){channel_in, POLLIN, 0};
    events[CHILDREN] = (struct pollfd){ended ? -1 : signals, POLLIN, 0};
    events[BROKER] = (struct pollfd){ended || has_hung_up ? -1 : tool.broker, POLLIN, 0};
    events[RESOLVER] = (struct pollfd){network_resolver(), POLLIN, 0};
    events[LISTENERS] = (struct pollfd){network_listeners(), POLLIN, 0};
    int count = streams_watch(events + FIRST_STREAM);
    if (poll(events, (nfds_t)(FIRST_STREAM + count), connect_retry()) < 0) {
      if (errno != EINTR) fail("wait for the tool");
      continue;
    }
    if (events[FIRST_STREAM + 1].revents & POLLIN) home_check_room_at_times();
    if (events[FIRST_STREAM + 2].revents & POLLIN) home_check_room();
    streams_serve(events + FIRST_STREAM, count);
    if (events[BROKER].revents & POLLIN) broker_answer(tool.broker, tool.pid);
    /* The listener hangs up as the last process begins to exit, well before that can be reaped. */
    if (events[BROKER].revents & POLLHUP) has_hung_up = true;
    if (events[RESOLVER].revents) network_forward_query();
    if (events[LISTENERS].revents) network_accept();
    if (events[CHILDREN].revents) reap(signals);
    if (events[HOST].revents) receive();
  }
}
