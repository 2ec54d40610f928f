/*
 * The step server is a workspace's tool. It starts the steps, and carries their streams and the
 * published connections over its own stdin and stdout. It has only the tool's rights.
 */
#ifndef AEGIS_STEP_SERVER_H
#define AEGIS_STEP_SERVER_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* StepFrame.java describes the protocol, and StepFrameTest checks that these agree with it. */
enum frame_type { READY, START, CONNECT, DATA, END, CREDIT, CLOSE, SIGNAL, RESIZE, KILL, LOGGED, EXITED, SIGNALLED, FAILED };
enum { MAX_SLOTS = 256, MAX_DATA = 65536, MAX_START = 4194304, WINDOW = 262144, TERMINAL = 1, JOINED = 2 };

struct header {
  uint16_t type, stream;
  uint32_t id, length;
};

/* The start of a START frame. */
struct start {
  uint16_t rows, columns;
  uint32_t window, log_above;
};

/* One step, or one connection. A descriptor is -1 once it is closed. */
struct slot {
  uint32_t id;
  pid_t pid;
  bool is_connection, has_terminal, has_session, has_exited, is_killed;
  int status;
  /* Takes the numbers of signals for the terminal's foreground job; see keys.c. */
  int keys;

  int input;
  char *pending, last_input;
  size_t pending_size;
  bool input_has_ended;

  int outputs[2];
  uint32_t credit[2];
  size_t read_after_exit;

  /* A copy of the output, which is removed unless it grows past log_above. */
  int log;
  char *log_path;
  uint64_t logged, log_above;
};

/* main.c */
void send_frame(enum frame_type type, int stream, uint32_t id, const void *payload, uint32_t length);
void send_number(enum frame_type type, int stream, uint32_t id, uint32_t number);
bool write_fully(int fd, const void *bytes, size_t length);

/* process.c. Those that return a number return 0 or an errno. */
int process_start(struct slot *slot, int flags, char *payload, size_t length);
int connection_open(struct slot *slot, uint16_t port);
void process_signal(const struct slot *slot, int number);
void process_resize(const struct slot *slot, uint16_t rows, uint16_t columns);
void process_kill(struct slot *slot);

/* streams.c */
struct pollfd;
enum { MAX_ABANDONED = 512 };
void close_once(int *fd);
void input_add(struct slot *slot, const char *bytes, size_t length);
void input_end(struct slot *slot);
void input_write(struct slot *slot);
bool output_read(struct slot *slot, int index);
void output_drain(struct slot *slot, int index);
size_t abandoned_watch(struct pollfd *events);
void abandoned_discard(const struct pollfd *events, size_t count);

/* keys.c */
/* Returns the descriptor for keys_start_sender(), or -1 if the kernel sends the signals itself. */
int keys_open(struct slot *slot);
/* For the leader of a new session, whose stdout is its terminal. */
void keys_start_sender(int requests);
int keys_send_signals(void);
void keys_signal(const struct slot *slot, int number);
/* Takes the keys that stand for signals out of some input, and returns how many bytes are left. */
size_t keys_take(const struct slot *slot, char *bytes, size_t length);

/* files.c. Each is a program of its own, and returns its exit status. */
int file_read(const char *path);
int file_write(const char *path);

#endif
