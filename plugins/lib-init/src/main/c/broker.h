/* What the handlers of brokered system calls share. broker.c describes the broker. */
#ifndef AEGIS_BROKER_H
#define AEGIS_BROKER_H

#include "init.h"

#include <linux/seccomp.h>

/* A handler returns 0, a negative errno, or one of these. */
enum {
  /* The kernel runs the call. The tool may have changed what its arguments point to by then. */
  PROCEED = INT32_MAX,
  /* The handler answers later, by broker_reply(). */
  PENDING = INT32_MAX - 1,
};

struct request {
  int listener;
  struct seccomp_notif call;
};

void broker_reply(const struct request *request, int result);
bool request_is_waiting(const struct request *request);
ssize_t request_read(const struct request *request, uint64_t address, void *to, size_t size);
bool request_write(const struct request *request, uint64_t address, const void *from, size_t size);
int request_open(const struct request *request, int folder, const char *path, int flags);
int request_descriptor(const struct request *request, int fd);

/* The handlers, each in the file of its prefix. */
int shared_host_answer(const struct request *request, pid_t leader);
int shown_limits_answer(const struct request *request);
int connect_answer(const struct request *request);
int loopback_answer(const struct request *request);
void attempts_report(const struct request *request);

#endif
