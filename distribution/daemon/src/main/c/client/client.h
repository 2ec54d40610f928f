/* The daemon's client. docs/architecture.md describes a call. */
#pragma once
#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As in ControlFrame, CallRequest and ClientProcess. ClientHeaderTest compares them. */
enum {
  CALL_PROTOCOL = 1,
  MAX_PAYLOAD = 8388608,
  MAX_CHUNK = 262144,
  FRAME_HELLO = 0,
  FRAME_STDOUT = 5,
  FRAME_STDERR = 6,
  FRAME_INPUT = 7,
  FRAME_CALL = 10,
  FRAME_DECLINED = 11,
  FRAME_ACCEPTED = 12,
  FRAME_START = 13,
  FRAME_READ = 14,
  FRAME_READ_FAILED = 15,
  FRAME_STDOUT_WRITTEN = 16,
  FRAME_STDERR_WRITTEN = 17,
  FRAME_SIGNAL = 18,
  FRAME_EXIT = 19,
};

enum { STATUS_NOT_RUN = 125, STATUS_SIGNAL_BASE = 128 };

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* frames.c. Each returns false if the connection has failed. Any thread may send. */
extern int daemon_socket;
bool send_frame(int type, const void *payload, size_t length);
bool receive_header(int *type, size_t *length);
bool receive_payload(void *payload, size_t length);

/* context.c. Names something that a child of the daemon would not inherit as a child of this
 * process would, or returns NULL if there is nothing. */
const char *difference_from(pid_t daemon);

/* relay.c. Starts the accepted call, and exits with its status. */
_Noreturn void relay(const char *stdout_if_lost);
