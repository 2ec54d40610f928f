/* Moves bytes between frames and a slot's descriptors, and never waits for a step. */
#include "server.h"

#include <poll.h>
#include <sys/socket.h>

/* No pipe holds more than this, so later bytes come from a background process. */
enum { MAX_AFTER_EXIT = 2 << 20, MAX_LOG = 64 << 20, END_OF_FILE_KEY = 4 };

/* Pipes of ended steps. A background process would die if it wrote to one that nobody reads. */
static int abandoned[MAX_ABANDONED];
static size_t abandoned_count;

static char chunk[MAX_DATA];

void close_once(int *fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

static void close_input(struct slot *slot) {
  if (slot->is_connection) shutdown(slot->input, SHUT_WR);
  close_once(&slot->input);
  slot->pending_size = 0;
}

void input_add(struct slot *slot, const char *bytes, size_t length) {
  if (slot->input < 0 || !length) return;
  /* The window leaves room for the keys of input_end(). */
  if (!slot->pending) slot->pending = malloc(WINDOW + 2);
  if (!slot->pending || slot->pending_size + length > WINDOW + 2) exit(1);
  memcpy(slot->pending + slot->pending_size, bytes, length);
  slot->pending_size += length;
  slot->last_input = bytes[length - 1];
  input_write(slot);
}

/* A terminal has no end, but it has a key for that. In the middle of a line, it takes two. */
void input_end(struct slot *slot) {
  if (slot->has_terminal) {
    input_add(slot, (const char[]){END_OF_FILE_KEY, END_OF_FILE_KEY}, slot->last_input == '\n' ? 1 : 2);
  }
  slot->input_has_ended = true;
  if (!slot->pending_size) close_input(slot);
}

void input_write(struct slot *slot) {
  ssize_t count = write(slot->input, slot->pending, slot->pending_size);
  if (count < 0) {
    if (errno == EAGAIN) return;
    close_input(slot);
    return send_number(CLOSE, 0, slot->id, 0);
  }
  slot->pending_size -= (size_t)count;
  memmove(slot->pending, slot->pending + count, slot->pending_size);
  send_number(CREDIT, 0, slot->id, (uint32_t)count);
  if (slot->input_has_ended && !slot->pending_size) close_input(slot);
}

/* Returns whether it sent anything. */
bool output_read(struct slot *slot, int index) {
  if (slot->outputs[index] < 0 || !slot->credit[index]) return false;
  ssize_t count = read(slot->outputs[index], chunk, slot->credit[index] < MAX_DATA ? slot->credit[index] : MAX_DATA);
  if (count <= 0) {
    if (count < 0 && errno == EAGAIN) return false;
    close_once(&slot->outputs[index]);
    if (slot->is_connection) send_number(END, 1, slot->id, 0);
    return false;
  }
  slot->credit[index] -= (uint32_t)count;
  if (slot->has_exited) slot->read_after_exit += (size_t)count;
  if (slot->log >= 0 && slot->logged < MAX_LOG) write_fully(slot->log, chunk, (size_t)count);
  slot->logged += (uint64_t)count;
  send_frame(DATA, index + 1, slot->id, chunk, (uint32_t)count);
  return true;
}

/* Sends what an exited command has left, and then gives up the descriptor, unless credit is short. */
void output_drain(struct slot *slot, int index) {
  while (slot->read_after_exit < MAX_AFTER_EXIT && output_read(slot, index)) {}
  int *output = &slot->outputs[index];
  if (*output < 0 || (!slot->credit[index] && !slot->is_killed)) return;
  if (slot->has_terminal || abandoned_count == MAX_ABANDONED) return close_once(output);
  abandoned[abandoned_count++] = *output;
  *output = -1;
}

size_t abandoned_watch(struct pollfd *events) {
  for (size_t i = 0; i < abandoned_count; i++) events[i] = (struct pollfd){abandoned[i], POLLIN, 0};
  return abandoned_count;
}

void abandoned_discard(const struct pollfd *events, size_t count) {
  while (count-- > 0) {
    if (!events[count].revents || read(abandoned[count], chunk, sizeof chunk) != 0) continue;
    close(abandoned[count]);
    abandoned[count] = abandoned[--abandoned_count];
  }
}
