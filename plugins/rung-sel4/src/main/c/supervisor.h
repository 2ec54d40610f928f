/*
 * The supervisor loads one static Linux program into its child, and serves the child's system calls
 * by handling its faults. It does not trust the child's registers, pointers, lengths or ELF file.
 *
 * Only main.c, virtio.c and string.c depend on seL4. The rest also compiles natively, for tests.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t i64;

void *memcpy(void *to, const void *from, size_t length);
void *memset(void *to, int byte, size_t length);

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PAGE 4096ul
#define MIB (1ul << 20)
#define BILLION 1000000000ul

/*
 * The tool's address ranges, as aegis.system maps them. The start of its memory is also mapped at
 * LOW_BASE.
 */
#define LOW_BASE 0x200000ul
#define MAX_LOW_SIZE (126 * MIB)
#define MEMORY_BASE 0x1000000000ul
#define MAX_MEMORY_SIZE (4096 * MIB)
#define STACK_BASE 0x7f00000000ul
#define STACK_SIZE (8 * MIB)

/* The process ID, and the user and group ID, that the tool sees. */
#define TOOL_PID 2
#define TOOL_ID 1000

/*
 * seL4 treats "svc" as one of its own system calls when x7 is a small negative number. The loader
 * therefore replaces it with a "udf" instruction, which always faults.
 */
#define SVC_INSTRUCTION 0xd4000001u
#define CALL_INSTRUCTION 0x0000ae61u

enum { EPERM = 1, ESRCH = 3, ECHILD = 10, ENOMEM = 12, EFAULT = 14, EEXIST = 17, ENODEV = 19, EINVAL = 22, EPIPE = 32, ENAMETOOLONG = 36, ENOSYS = 38 };
enum { SIGILL = 4, SIGTRAP = 5, SIGKILL = 9, SIGSEGV = 11, SIGPIPE = 13, SIGSTOP = 19 };

static inline u64 min_u64(u64 a, u64 b) { return a < b ? a : b; }

/* Rounds up to a whole page. Returns 0 on overflow. */
static inline u64 page_up(u64 size) { return (size + PAGE - 1) & -PAGE; }

/* virtio.c and main.c: the hardware. channel_receive() flushes unsent bytes before it waits. */

void channel_open(void);
void channel_acknowledge(void);
void channel_send(const void *bytes, u64 length);
void channel_receive(void *bytes, u64 length);
u64 machine_nanos(void);
_Noreturn void machine_halt(void);

/* host.c: synchronous requests to the host. SyscallRequest.java reads them. */

#define MAX_TRANSFER (16 * MIB)

/* Smaller numbers are Linux's system calls. */
enum { REQUEST_LAUNCH = 1000, REQUEST_STRINGS, REQUEST_PROGRAM, REQUEST_END, REQUEST_UNSUPPORTED };

enum end_kind { END_EXIT, END_SIGNAL, END_OUT_OF_MEMORY, END_LOAD_ERROR, END_INTERNAL_ERROR };

/* Why a program was not loaded. */
enum load_error { LOAD_NOT_ELF, LOAD_WRONG_MACHINE, LOAD_DYNAMIC, LOAD_DAMAGED, LOAD_BAD_ADDRESS, LOAD_GO };

struct request {
  u32 number, max_reply, length[2];
  u64 argument[6];
};

struct reply {
  i64 result;
  u64 length;
};

struct launch {
  u64 memory, realtime_nanos, arguments, variables, strings;
  u8 random[16];
};

struct span {
  void *bytes;
  u64 length;
};

#define EMPTY_SPAN ((struct span){NULL, 0})

i64 host_call(u32 number, const u64 argument[6], struct span first, struct span second, struct span out);
bool host_fetch(u32 number, u64 offset, void *bytes, u64 length);
_Noreturn void host_end(enum end_kind kind, u64 number);

/* memory.c: the only code that turns an address from the tool into a pointer. */

void memory_attach(u8 *memory, u8 *stack);
void memory_reset(u64 size);
u64 memory_size(void);
u64 memory_bytes_from(u64 address);
void *memory_span(u64 address, u64 length);
bool copy_in(void *to, u64 address, u64 length);
i64 copy_out(u64 address, const void *from, u64 length);

/* heap.c: which pages are in use. */

void heap_reset(void);
void heap_claim_program(u64 offset, u64 size);
i64 sys_brk(u64 wanted);
i64 sys_mmap(const u64 argument[6]);
i64 sys_munmap(u64 address, u64 length);
i64 sys_madvise(u64 address, u64 length, u64 advice);

/* loader.c and stack.c */

struct program {
  u64 entry, headers, header_count;
};

struct program load_program(void);
u64 build_stack(const struct launch *launch, const struct program *program);

/* clock.c, signals.c, identity.c, unsupported.c, forward.c and syscalls.c */

void clock_reset(u64 realtime_nanos);
i64 sys_clock_gettime(u64 clock, u64 address, u64 unit);
i64 sys_clock_nanosleep(u64 clock, u64 flags, u64 address);

void signals_reset(void);
i64 signal_raise(u64 signal);
i64 sys_rt_sigaction(u64 signal, u64 action, u64 old);
i64 sys_rt_sigprocmask(u64 kind, u64 set, u64 old);

i64 sys_getpgid(int process);
i64 sys_setpgid(int process, int group);
i64 sys_getresuid(const u64 address[3]);
i64 sys_setresuid(const u64 *id, int count);

void report_unsupported(u64 number, u64 first_argument);

enum { SYS_fcntl = 25, SYS_read = 63, SYS_write = 64, SYS_pread64 = 67, SYS_nanosleep = 101, SYS_mmap = 222 };

i64 forward(u64 number, const u64 argument[6]);
i64 forward_vector(u32 number, const u64 argument[6]);
i64 system_call(u64 number, const u64 argument[6]);

/* trap.c */

/* The first words of seL4_UserContext. */
struct registers {
  u64 pc, sp, spsr, x[9];
};

struct registers tool_start(void);
void tool_trapped(struct registers *registers, bool memory_fault);
