/*
 * Relays streams over the channel with flow control: the tool's stdin, stdout and stderr, and its
 * TCP connections.
 */
#include "init.h"

#include <sys/socket.h>

enum { BUSY_PIPE_SIZE = WINDOW / 2 };

static struct stream {
  int fd;
  bool taken, reading, writing, complete, released, reset;
  uint32_t credit, consumed;
  /* What the tool has not read yet. The host sends no more than its credit, which is WINDOW. */
  char *ring;
  size_t start, size;
  /* Counted only until the stream is known to be busy. */
  size_t transferred;
} streams[MAX_STREAMS];

/* No stream from this number on has ever been taken. */
static int used;

static size_t smaller(size_t one, size_t other) {
  return one < other ? one : other;
}

int streams_free_id(void) {
  for (int id = 0; id < MAX_STREAMS; id++) {
    if (!streams[id].taken) return id;
  }
  return -1;
}

void streams_open(int id, int fd) {
  streams[id] = (struct stream){.fd = fd,
                                .taken = true,
                                .reading = id != 0,
                                .writing = id == 0 || id >= FIRST_CONNECTION,
                                .credit = WINDOW};
  if (id >= used) used = id + 1;
}

static void drop(struct stream *stream) {
  if (stream->fd >= 0) close(stream->fd);
  stream->fd = -1;
  stream->reading = stream->writing = false;
}

/*
 * Closes a stream whose end in the tool has gone. A connection keeps its id until the host releases
 * it.
 */
void streams_close(int id) {
  if (streams[id].fd < 0) return;
  drop(&streams[id]);
  if (id < FIRST_CONNECTION) {
    channel_send(FRAME_END, id, NULL, 0);
  } else if (!streams[id].released) {
    channel_send_number(FRAME_CLOSE, id, 1);
  }
}

static bool is_busy(const struct stream *stream) {
  return stream->transferred >= WINDOW;
}

/*
 * Larger pipes wake each side less often. All pipes of a user share one quota, so only busy streams
 * get them.
 */
static void count_bytes(struct stream *stream, int channel, size_t count) {
  if (is_busy(stream)) return;
  stream->transferred += count;
  if (is_busy(stream)) {
    fcntl(stream->fd, F_SETPIPE_SZ, BUSY_PIPE_SIZE);
    fcntl(channel, F_SETPIPE_SZ, BUSY_PIPE_SIZE);
  }
}

static void return_credit(int id, size_t count) {
  struct stream *stream = &streams[id];
  count_bytes(stream, channel_in, count);
  stream->consumed += (uint32_t)count;
  if (stream->consumed >= WINDOW / 4 && !stream->released) {
    channel_send_number(FRAME_CREDIT, id, stream->consumed);
    stream->consumed = 0;
  }
}

static void write_to_tool(int id) {
  struct stream *stream = &streams[id];
  if (stream->writing && stream->size) {
    ssize_t count = write(stream->fd, stream->ring + stream->start,
                          smaller(stream->size, WINDOW - stream->start));
    if (count < 0 && errno != EAGAIN) streams_close(id);
    if (count > 0) {
      stream->size -= (size_t)count;
      stream->start = stream->size ? (stream->start + (size_t)count) % WINDOW : 0;
      return_credit(id, (size_t)count);
    }
  }
  if (stream->writing && stream->size) return;
  if (stream->released) {
    if (stream->reset && stream->fd >= 0) {
      setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    }
    drop(stream);
    free(stream->ring);
    *stream = (struct stream){.fd = -1};
  } else if (stream->complete && id < FIRST_CONNECTION) {
    streams_close(id);
  } else if (stream->complete && stream->writing) {
    shutdown(stream->fd, SHUT_WR);
    stream->writing = false;
  }
}

static void forward(int id) {
  struct stream *stream = &streams[id];
  ssize_t count =
      channel_forward(id, stream->fd, smaller(MAX_DATA, stream->credit), is_busy(stream));
  if (count > 0) {
    stream->credit -= (uint32_t)count;
    count_bytes(stream, channel_out, (size_t)count);
  } else if (count == 0 && id >= FIRST_CONNECTION) {
    stream->reading = false;
    channel_send(FRAME_END, id, NULL, 0);
  } else if (count == 0 || errno != EAGAIN) {
    streams_close(id);
  }
}

/* Moves pages without copying them, as far as the tool has room and the channel is a pipe. */
static size_t splice_to_tool(int id, size_t length) {
  static int can_splice = -1;
  if (can_splice < 0) can_splice = !setting(STEP_OWN_KERNEL);
  if (!can_splice || !streams[id].writing || streams[id].size) return 0;
  size_t passed = 0;
  /*
   * The host may still be writing the frame. Blocking is fine, since the whole frame has to be read
   * anyway.
   */
  while (passed < length && poll(&(struct pollfd){channel_in, POLLIN, 0}, 1, -1) > 0) {
    ssize_t count =
        splice(channel_in, NULL, streams[id].fd, NULL, length - passed, SPLICE_F_NONBLOCK);
    if (count < 0 && errno == EINVAL) can_splice = false;
    if (count <= 0) break;
    passed += (size_t)count;
  }
  return passed;
}

static void receive_data(int id, size_t length) {
  struct stream *stream = &streams[id];
  size_t passed = splice_to_tool(id, length);
  length -= passed;
  if (!stream->ring && !(stream->ring = malloc(WINDOW))) fail("allocate a stream");
  size_t tail = (stream->start + stream->size) % WINDOW, first = smaller(length, WINDOW - tail);
  channel_read(stream->ring + tail, first);
  channel_read(stream->ring, length - first);
  stream->size += length;
  if (passed) return_credit(id, passed);
}

/*
 * Reads the payload of a frame about a stream, and acts on it. Returns false for any other frame.
 */
bool streams_receive(struct frame frame) {
  int id = frame.stream;
  if (id >= MAX_STREAMS || !streams[id].taken) return false;
  struct stream *stream = &streams[id];
  uint32_t number;
  if (frame.type == FRAME_DATA && frame.length <= WINDOW - stream->size) {
    receive_data(id, frame.length);
  } else if (frame.type == FRAME_END && frame.length == 0) {
    stream->complete = true;
  } else if (frame.type == FRAME_CREDIT && frame.length == sizeof number) {
    channel_read(&number, sizeof number);
    stream->credit += number;
  } else if (frame.type == FRAME_CLOSE && id >= FIRST_CONNECTION && frame.length == sizeof number) {
    channel_read(&number, sizeof number);
    stream->released = true;
    stream->reading = false;
    stream->reset = number;
  } else {
    return false;
  }
  write_to_tool(id);
  return true;
}

/* Fills in what each stream waits for, and returns how many there are. */
int streams_watch(struct pollfd *events) {
  for (int id = 0; id < used; id++) {
    struct stream *stream = &streams[id];
    short wanted = (short)((stream->reading && stream->credit ? POLLIN : 0) |
                           (stream->writing && stream->size ? POLLOUT : 0));
    /* Input is always watched, so that the host learns at once when the tool closes it. */
    events[id] = (struct pollfd){wanted || id == 0 ? stream->fd : -1, wanted, 0};
  }
  return used;
}

void streams_serve(const struct pollfd *events, int count) {
  for (int id = 0; id < count; id++) {
    if (!events[id].revents) continue;
    if (id == 0 && events[id].revents & (POLLERR | POLLHUP)) streams_close(id);
    if (events[id].events & POLLIN) forward(id);
    write_to_tool(id);
  }
}
