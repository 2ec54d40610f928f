/* step-server serve UMASK MAX_FILE_SIZE | read PATH | write PATH | send-signals */
#include "server.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

static struct slot slots[MAX_SLOTS];
static size_t slot_count;

bool write_fully(int fd, const void *bytes, size_t length) {
  for (const char *at = bytes; length;) {
    ssize_t count = write(fd, at, length);
    if (count < 0) return false;
    at += count;
    length -= (size_t)count;
  }
  return true;
}

void send_frame(enum frame_type type, int stream, uint32_t id, const void *payload, uint32_t length) {
  static char frame[sizeof(struct header) + MAX_DATA];
  struct header header = {(uint16_t)type, (uint16_t)stream, id, length};
  memcpy(frame, &header, sizeof header);
  memcpy(frame + sizeof header, payload, length);
  if (!write_fully(1, frame, sizeof header + length)) exit(0);
}

void send_number(enum frame_type type, int stream, uint32_t id, uint32_t number) {
  send_frame(type, stream, id, &number, sizeof number);
}

static void receive(void *bytes, size_t length) {
  for (char *at = bytes; length;) {
    ssize_t count = read(0, at, length);
    if (count <= 0) exit(0);
    at += count;
    length -= (size_t)count;
  }
}

static void release(struct slot *slot) {
  close_once(&slot->input);
  close_once(&slot->outputs[0]);
  close_once(&slot->outputs[1]);
  close_once(&slot->keys);
  if (slot->log >= 0 && slot->logged <= slot->log_above) unlink(slot->log_path);
  close_once(&slot->log);
  free(slot->log_path);
  free(slot->pending);
  *slot = slots[--slot_count];
}

static void open_slot(struct header header, char *payload, uint32_t number) {
  if (slot_count == MAX_SLOTS) return send_number(FAILED, 0, header.id, EAGAIN);
  struct slot *slot = &slots[slot_count++];
  *slot = (struct slot){.id = header.id, .keys = -1, .input = -1, .outputs = {-1, -1}, .log = -1, .last_input = '\n'};
  int error = header.type == START ? process_start(slot, header.stream, payload, header.length)
                                   : connection_open(slot, (uint16_t)number);
  if (error) {
    release(slot);
    send_number(FAILED, 0, header.id, (uint32_t)error);
  }
}

static void add_typed(struct slot *slot, char *bytes, size_t length) {
  size_t text = keys_take(slot, bytes, length);
  if (text < length) send_number(CREDIT, 0, slot->id, (uint32_t)(length - text));
  input_add(slot, bytes, text);
}

static void handle_frame(void) {
  static char payload[MAX_START + 1];
  struct header header;
  receive(&header, sizeof header);
  if (header.length > MAX_START) exit(1);
  receive(payload, header.length);
  payload[header.length] = 0;
  uint32_t number;
  memcpy(&number, payload, sizeof number);
  if (header.type == START || header.type == CONNECT) return open_slot(header, payload, number);
  struct slot *slot = slots;
  while (slot < slots + slot_count && slot->id != header.id) slot++;
  /* The host may not know yet that the step has ended. */
  if (slot == slots + slot_count) return;
  int output = header.stream == 2;
  switch (header.type) {
  case DATA: return add_typed(slot, payload, header.length);
  case END: return input_end(slot);
  case CREDIT: slot->credit[output] += number; return;
  case CLOSE: return close_once(&slot->outputs[output]);
  case SIGNAL: return process_signal(slot, (int)number);
  case RESIZE: return process_resize(slot, (uint16_t)(number >> 16), (uint16_t)number);
  case KILL: return process_kill(slot);
  default: exit(1);
  }
}

static void reap(int signals) {
  struct signalfd_siginfo got;
  if (read(signals, &got, sizeof got) < 0) return;
  int status;
  for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    for (struct slot *slot = slots; slot < slots + slot_count; slot++) {
      if (slot->pid != pid || slot->has_exited) continue;
      slot->has_exited = true;
      slot->status = status;
    }
  }
}

/* A step has ended once its command has exited, and all that it wrote by then has been sent. */
static void report_ended(void) {
  for (size_t i = slot_count; i-- > 0;) {
    struct slot *slot = &slots[i];
    if (slot->has_exited) {
      output_drain(slot, 0);
      output_drain(slot, 1);
    }
    bool is_over = slot->is_connection ? slot->input < 0 : slot->has_exited;
    if (!is_over || slot->outputs[0] >= 0 || slot->outputs[1] >= 0) continue;
    uint32_t id = slot->id;
    int status = slot->status;
    if (slot->log >= 0 && slot->logged > slot->log_above) {
      send_frame(LOGGED, 0, id, slot->log_path, (uint32_t)strlen(slot->log_path));
    }
    release(slot);
    if (WIFSIGNALED(status)) {
      send_number(SIGNALLED, 0, id, (uint32_t)WTERMSIG(status));
    } else {
      send_number(EXITED, 0, id, (uint32_t)WEXITSTATUS(status));
    }
  }
}

static void serve_once(int signals) {
  static struct pollfd events[2 + 3 * MAX_SLOTS + MAX_ABANDONED];
  struct pollfd *next = events;
  *next++ = (struct pollfd){0, POLLIN, 0};
  *next++ = (struct pollfd){signals, POLLIN, 0};
  for (struct slot *slot = slots; slot < slots + slot_count; slot++) {
    *next++ = (struct pollfd){slot->pending_size ? slot->input : -1, POLLOUT, 0};
    for (int i = 0; i < 2; i++) *next++ = (struct pollfd){slot->credit[i] ? slot->outputs[i] : -1, POLLIN, 0};
  }
  size_t abandoned = abandoned_watch(next);
  if (poll(events, (nfds_t)(next - events) + abandoned, -1) < 0) return;
  abandoned_discard(next, abandoned);
  if (events[1].revents) reap(signals);
  for (size_t index = 0; index < slot_count; index++) {
    struct pollfd *own = events + 2 + 3 * index;
    if (own[0].revents) input_write(&slots[index]);
    for (int i = 0; i < 2; i++) {
      if (own[1 + i].revents) output_read(&slots[index], i);
    }
  }
  if (events[0].revents) handle_frame();
  report_ended();
}

static int serve(mode_t mask, const char *max_file_size) {
  umask(mask);
  if (strcmp(max_file_size, "none")) {
    struct rlimit size;
    getrlimit(RLIMIT_FSIZE, &size);
    rlim_t asked = strtoull(max_file_size, NULL, 10);
    size.rlim_cur = size.rlim_max = asked < size.rlim_cur ? asked : size.rlim_cur;
    if (setrlimit(RLIMIT_FSIZE, &size) < 0) return perror("limit the size of files"), 1;
  }
  /* Steps inherit this, and so get an error that they can report. */
  signal(SIGXFSZ, SIG_IGN);
  /* A step's stray signal should not end the other steps. */
  sigset_t set;
  sigfillset(&set);
  sigprocmask(SIG_SETMASK, &set, NULL);
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  int signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
  if (signals < 0) return perror("watch for signals"), 1;
  send_number(READY, 0, 0, 0);
  for (;;) serve_once(signals);
}

int main(int count, char **words) {
  if (count == 3 && !strcmp(words[1], "read")) return file_read(words[2]);
  if (count == 3 && !strcmp(words[1], "write")) return file_write(words[2]);
  if (count == 2 && !strcmp(words[1], "send-signals")) return keys_send_signals();
  if (count == 4 && !strcmp(words[1], "serve")) return serve((mode_t)atoi(words[2]), words[3]);
  fputs("this program is a part of Aegis's workspaces, and has no use by itself\n", stderr);
  return 2;
}
