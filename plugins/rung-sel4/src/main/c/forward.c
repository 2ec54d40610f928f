/*
 * Lists the system calls that are forwarded to the host, with their buffers. The host serves no
 * other call of the tool's.
 */
#include "supervisor.h"

#define PATH_MAX 4096
#define IOV_MAX 1024

enum type { ABSENT, TEXT, SIZED, COUNTED };

struct buffer {
  u8 type, pointer, count;
  bool optional;
  u8 size;
};

/* In these macros, "at" is the index of the argument that points to the buffer. */
#define NONE {ABSENT, 0, 0, false, 0}
#define PATH(at) {TEXT, at, 0, false, 0}
#define PATH_OR_NULL(at) {TEXT, at, 0, true, 0}
#define STRUCT(at, size) {SIZED, at, 0, false, size}
#define STRUCT_OR_NULL(at, size) {SIZED, at, 0, true, size}
#define ARRAY(at, count, size) {COUNTED, at, count, false, size}
#define BYTES(at, count) ARRAY(at, count, 1)

static const struct call {
  u16 number;
  struct buffer first, second, out;
} CALLS[] = {
    {SYS_read, NONE, NONE, BYTES(1, 2)},
    {SYS_write, BYTES(1, 2), NONE, NONE},
    {SYS_pread64, NONE, NONE, BYTES(1, 2)},
    {/* pwrite64 */ 68, BYTES(1, 2), NONE, NONE},
    {/* getcwd */ 17, NONE, NONE, BYTES(0, 1)},
    {/* dup */ 23, NONE, NONE, NONE},
    {/* dup3 */ 24, NONE, NONE, NONE},
    {SYS_fcntl, NONE, NONE, NONE},
    {/* ioctl */ 29, NONE, NONE, NONE},
    {/* flock */ 32, NONE, NONE, NONE},
    {/* mkdirat */ 34, PATH(1), NONE, NONE},
    {/* unlinkat */ 35, PATH(1), NONE, NONE},
    {/* symlinkat */ 36, PATH(0), PATH(2), NONE},
    {/* renameat */ 38, PATH(1), PATH(3), NONE},
    {/* truncate */ 45, PATH(0), NONE, NONE},
    {/* ftruncate */ 46, NONE, NONE, NONE},
    {/* faccessat */ 48, PATH(1), NONE, NONE},
    {/* chdir */ 49, PATH(0), NONE, NONE},
    {/* fchdir */ 50, NONE, NONE, NONE},
    {/* fchmod */ 52, NONE, NONE, NONE},
    {/* fchmodat */ 53, PATH(1), NONE, NONE},
    {/* fchownat */ 54, PATH(1), NONE, NONE},
    {/* fchown */ 55, NONE, NONE, NONE},
    {/* openat */ 56, PATH(1), NONE, NONE},
    {/* close */ 57, NONE, NONE, NONE},
    {/* getdents64 */ 61, NONE, NONE, BYTES(1, 2)},
    {/* lseek */ 62, NONE, NONE, NONE},
    {/* ppoll */ 73, ARRAY(0, 1, 8), STRUCT_OR_NULL(2, 16), ARRAY(0, 1, 8)},
    {/* readlinkat */ 78, PATH(1), NONE, BYTES(2, 3)},
    {/* newfstatat */ 79, PATH(1), NONE, STRUCT(2, 128)},
    {/* fstat */ 80, NONE, NONE, STRUCT(1, 128)},
    {/* fsync */ 82, NONE, NONE, NONE},
    {/* fdatasync */ 83, NONE, NONE, NONE},
    {/* utimensat */ 88, PATH_OR_NULL(1), STRUCT_OR_NULL(2, 32), NONE},
    {/* umask */ 166, NONE, NONE, NONE},
    {/* renameat2 */ 276, PATH(1), PATH(3), NONE},
    {/* getrandom */ 278, NONE, NONE, BYTES(0, 1)},
};

/* For the commands that get and set locks, the third argument of fcntl points to a struct flock. */
static const struct call FCNTL_LOCK = {SYS_fcntl, STRUCT(2, 32), NONE, STRUCT(2, 32)};

static const struct call *find_call(u64 number, const u64 argument[6]) {
  enum { F_GETLK = 5, F_SETLKW = 7, F_OFD_GETLK = 36, F_OFD_SETLKW = 38 };
  u32 command = (u32)argument[1];
  if (number == SYS_fcntl && ((command >= F_GETLK && command <= F_SETLKW) || (command >= F_OFD_GETLK && command <= F_OFD_SETLKW)))
    return &FCNTL_LOCK;
  for (const struct call *call = CALLS; call < CALLS + COUNT(CALLS); call++)
    if (call->number == number) return call;
  return NULL;
}

static i64 locate_text(u64 address, struct span *span) {
  u64 max = min_u64(memory_bytes_from(address), PATH_MAX);
  char *text = memory_span(address, max);
  *span = (struct span){text, 0};
  while (span->length < max && text[span->length]) span->length++;
  return span->length < max ? 0 : max == PATH_MAX ? -ENAMETOOLONG : -EFAULT;
}

/*
 * Finds a buffer in the tool's memory. Too large a count is reduced, which gives a short read or
 * write.
 */
static i64 locate(struct buffer buffer, const u64 argument[6], struct span *span) {
  u64 address = argument[buffer.pointer];
  *span = EMPTY_SPAN;
  if (buffer.type == ABSENT || (buffer.optional && address == 0)) return 0;
  if (buffer.type == TEXT) return locate_text(address, span);
  span->length = buffer.size * (buffer.type == SIZED ? 1 : min_u64(argument[buffer.count], MAX_TRANSFER / buffer.size));
  span->bytes = memory_span(address, span->length);
  return span->bytes ? 0 : -EFAULT;
}

i64 forward(u64 number, const u64 argument[6]) {
  const struct call *call = find_call(number, argument);
  if (!call) return -ENOSYS;
  struct span first, second, out;
  i64 failure = locate(call->first, argument, &first);
  if (!failure) failure = locate(call->second, argument, &second);
  if (!failure) failure = locate(call->out, argument, &out);
  return failure ? failure : host_call(call->number, argument, first, second, out);
}

/*
 * Checks an iovec, and copies it to "gather" or from "scatter" if one is given. A scatter may
 * overwrite the iovec itself, so every entry is checked each time.
 */
static i64 walk_iovec(const u64 argument[6], u8 *gather, const u8 *scatter, u64 max) {
  u64 done = 0;
  for (u64 i = 0; i < argument[2] && done < max; i++) {
    struct { u64 address, length; } piece;
    if (!copy_in(&piece, argument[1] + i * sizeof piece, sizeof piece)) return -EFAULT;
    u64 length = min_u64(piece.length, max - done);
    void *bytes = memory_span(piece.address, length);
    if (!bytes) return -EFAULT;
    if (gather) memcpy(gather + done, bytes, length);
    if (scatter) memcpy(bytes, scatter + done, length);
    done += length;
  }
  return (i64)done;
}

/* Serves readv or writev as one read or write. */
i64 forward_vector(u32 number, const u64 argument[6]) {
  static u8 joined[16 * PAGE];
  if (argument[2] > IOV_MAX) return -EINVAL;
  i64 length = walk_iovec(argument, number == SYS_write ? joined : NULL, NULL, sizeof joined);
  if (length < 0) return length;
  struct span span = {joined, (u64)length};
  if (number == SYS_write) return host_call(number, argument, span, EMPTY_SPAN, EMPTY_SPAN);
  i64 count = host_call(number, argument, EMPTY_SPAN, EMPTY_SPAN, span);
  return count <= 0 ? count : walk_iovec(argument, NULL, joined, min_u64((u64)count, span.length));
}
