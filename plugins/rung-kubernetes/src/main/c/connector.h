/*
 * The connector joins a pod's init to the host, and copies the granted files in and out. It runs in
 * a container of its own, where the tool can neither see it nor use up its memory. main.c lists its
 * commands.
 */
#ifndef AEGIS_CONNECTOR_H
#define AEGIS_CONNECTOR_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The volume that mirrors the granted paths, and the one from which the tool's container starts. */
#define FILES "/files"
#define PROGRAMS "/.aegis"

/* Message.java describes the messages. */
#define VERSION "1"
enum { MAX_PAYLOAD = 32 << 10 };
enum kind {
  HEARTBEAT = 'h',
  CHANNEL = 'd',
  KILL = 'k',
  ENDED = 'e',
  FAILED = '!',
  FOLDER = 'D',
  REGULAR = 'F',
  LINK = 'L',
  REMOVED = 'R',
  CONTENT = 'c',
  ATTRIBUTES = 'a',
  COLLECT = 'g',
  DONE = 'z',
};

/* The payload of a message about a file. A link's target follows the path's NUL. */
struct file_entry {
  int64_t seconds;
  uint32_t nanoseconds, mode;
  char path[2 * PATH_MAX];
};

/* relay.c */
__attribute__((noreturn)) void relay(int init, unsigned silence_seconds);
void send_message(enum kind kind, const void *payload, size_t length);
void start_thread(void *(*run)(void *));
bool write_all(int fd, const void *bytes, size_t length);

/* Reports "cannot ACTION SUBJECT: strerror(errno)", to the host once it is connected, and exits. */
__attribute__((noreturn)) void fail(const char *action, const char *subject);

/* transfer.c */
void transfer_receive(enum kind kind, const void *payload, size_t length);

/* known.c. A place is a path below FILES. */
void known_record(const char *place, const struct stat *file);
bool known_is_unchanged(const char *place, const struct stat *file);
void known_forget_unseen(const char *root, void (*report)(const char *place));
void known_await_tick(struct timespec change);

/* collect.c */
void collect_request(const char *place);
void collect_start(void);

#endif
