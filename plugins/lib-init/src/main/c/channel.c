#include "init.h"

#include <stdarg.h>
#include <sys/uio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "frames are little-endian");

_Static_assert(sizeof(struct frame) == HEADER_SIZE, "the header has no padding");

int channel_in = 0, channel_out = 1;

/* The host has gone, or has ended the sandbox. PID 1's exit, or else the guard, kills the rest. */
__attribute__((noreturn)) static void exit_on_disconnect(void) {
  _exit(0);
}

/* A runtime may hand over descriptors that do not block. */
static bool may_retry(int fd, short event) {
  return errno == EINTR || (errno == EAGAIN && poll(&(struct pollfd){fd, event, 0}, 1, -1) >= 0);
}

void channel_read(void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t count = read(channel_in, (char *)bytes + done, length - done);
    if (count > 0) {
      done += (size_t)count;
    } else if (count == 0 || !may_retry(channel_in, POLLIN)) {
      exit_on_disconnect();
    }
  }
}

struct frame channel_read_header(void) {
  struct frame frame;
  channel_read(&frame, sizeof frame);
  if (frame.zero) REFUSE("read frame %d, which has unknown flags", frame.type);
  return frame;
}

/* Returns the payload with a NUL after it. */
char *channel_read_payload(struct frame frame) {
  if (frame.length > MAX_REQUEST) REFUSE("allocate frame %d", frame.type);
  char *text = calloc(frame.length + 1, 1);
  if (!text) fail("allocate frame %d", frame.type);
  channel_read(text, frame.length);
  return text;
}

/* Reads a payload of NUL-terminated strings, and returns them with three NULLs after the last. */
char **channel_read_strings(struct frame frame, enum frame_type type) {
  if (frame.type != type) REFUSE("read frame %d", type);
  char *text = channel_read_payload(frame);
  if (frame.length && text[frame.length - 1]) {
    REFUSE("read frame %d, whose last word is cut off", type);
  }
  size_t count = 0;
  for (size_t i = 0; i < frame.length; i++) count += !text[i];
  char **strings = calloc(count + 3, sizeof *strings);
  if (!strings) fail("allocate frame %d", type);
  for (size_t i = 0; i < count; i++, text += strlen(text) + 1) strings[i] = text;
  return strings;
}

/* This may block, but not for long: the host has room for all that it gave credit for. */
static void send_parts(struct frame frame, const void *payload, size_t length) {
  struct iovec parts[] = {{&frame, sizeof frame}, {(void *)payload, length}};
  while (parts[0].iov_len + parts[1].iov_len) {
    ssize_t count = writev(channel_out, parts, COUNT(parts));
    if (count < 0 && !may_retry(channel_out, POLLOUT)) exit_on_disconnect();
    for (struct iovec *part = parts; count > 0; part++) {
      size_t taken = (size_t)count < part->iov_len ? (size_t)count : part->iov_len;
      part->iov_base = (char *)part->iov_base + taken;
      part->iov_len -= taken;
      count -= (ssize_t)taken;
    }
  }
}

void channel_send(enum frame_type type, int stream, const void *payload, uint32_t length) {
  send_parts((struct frame){(uint8_t)type, (uint8_t)stream, 0, length}, payload, length);
}

/* Returns the init's private pipe for splicing, or NULL where the channel cannot be spliced to. */
static const int *splice_pipe(void) {
  static int ends[2], state;
  if (!state) {
    bool is_possible = !setting(STEP_OWN_KERNEL) && fcntl(channel_out, F_GETPIPE_SZ) > 0;
    state = is_possible && pipe2(ends, O_CLOEXEC) == 0 ? 1 : -1;
    if (state > 0) fcntl(ends[0], F_SETPIPE_SZ, MAX_DATA);
  }
  return state > 0 ? ends : NULL;
}

/*
 * Sends what a descriptor has ready as one frame, and returns as read() does. If bulk is set, it
 * splices and does not copy. The data goes through a private pipe first, because a tool can drain
 * its own pipe, and so could take back bytes that a header had already announced.
 */
ssize_t channel_forward(int stream, int fd, size_t max_bytes, bool bulk) {
  const int *ends = bulk ? splice_pipe() : NULL;
  if (!ends) {
    static char *bytes;
    if (!bytes && !(bytes = malloc(MAX_DATA))) fail("allocate a frame");
    ssize_t count = read(fd, bytes, max_bytes);
    if (count > 0) channel_send(FRAME_DATA, stream, bytes, (uint32_t)count);
    return count;
  }
  ssize_t count = splice(fd, NULL, ends[1], NULL, max_bytes, SPLICE_F_NONBLOCK);
  if (count > 0) {
    send_parts((struct frame){FRAME_DATA, (uint8_t)stream, 0, (uint32_t)count}, NULL, 0);
  }
  for (ssize_t left = count; left > 0;) {
    ssize_t moved = splice(ends[0], NULL, channel_out, NULL, (size_t)left, 0);
    if (moved > 0) {
      left -= moved;
    } else if (moved == 0 || !may_retry(channel_out, POLLOUT)) {
      exit_on_disconnect();
    }
  }
  return count;
}

void channel_send_number(enum frame_type type, int stream, uint32_t number) {
  channel_send(type, stream, &number, sizeof number);
}

/* Without a channel, the message goes to stderr. */
void fail_as(enum init_error code, const char *format, ...) {
  int error = errno;
  char action[3000];
  struct {
    uint8_t code;
    char text[MAX_ERROR - 1];
  } report = {.code = (uint8_t)code};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(action, sizeof action, format, arguments);
  va_end(arguments);
  snprintf(report.text, sizeof report.text, "cannot %s: %s", action, strerror(error));
  if (channel_out < 0) {
    dprintf(2, "%s\n", report.text);
  } else {
    channel_send(FRAME_ERROR, error & 0xff, &report, 1 + (uint32_t)strlen(report.text));
  }
  _exit(1);
}
