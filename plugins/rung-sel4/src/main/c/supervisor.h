/*
 * The supervisor loads one static Linux program into its child, and serves the child's system calls
 * from its faults. It trusts nothing in the child: not a register, a pointer, a length or the ELF.
 *
 * Only main.c, virtio.c and string.c know of seL4. The rest also compiles natively, for tests.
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

/* The tool's addresses, as aegis.system maps them. The start of its memory also shows at LOW_BASE. */
#define LOW_BASE 0x200000ul
#define LOW_MOST (126 * MIB)
#define MEMORY_BASE 0x1000000000ul
#define MEMORY_MOST (4096 * MIB)
#define STACK_BASE 0x7f00000000ul
#define STACK_SIZE (8 * MIB)

/* Who the tool is told that it is. */
#define TOOL_PID 2
#define TOOL_ID 1000

/* seL4 takes "svc" for its own when x7 is a small negative number, so the loader puts "udf" there. */
#define SVC_INSTRUCTION 0xd4000001u
#define CALL_INSTRUCTION 0x0000ae61u

enum { EPERM = 1, ESRCH = 3, ENOMEM = 12, EFAULT = 14, EEXIST = 17, ENODEV = 19, EINVAL = 22, EPIPE = 32, ENAMETOOLONG = 36, ENOSYS = 38 };
enum { SIGILL = 4, SIGTRAP = 5, SIGKILL = 9, SIGSEGV = 11, SIGPIPE = 13, SIGSTOP = 19 };

static inline u64 least(u64 a, u64 b) { return a < b ? a : b; }

/* Gives 0 for what is too large to round. */
static inline u64 page_up(u64 size) { return (size + PAGE - 1) & -PAGE; }

/* The machine: virtio.c and main.c. What was sent is on its way before receiving waits. */

void channel_open(void);
void channel_acknowledge(void);
void channel_send(const void *bytes, u64 length);
void channel_receive(void *bytes, u64 length);
u64 machine_nanos(void);
_Noreturn void machine_halt(void);

/* host.c: the supervisor asks, and waits for the answer. SyscallRequest.java is the other end. */

#define MOST_TRANSFER (16 * MIB)

/* Smaller numbers are Linux's own. */
enum { ASK_LAUNCH = 1000, ASK_STRINGS, ASK_PROGRAM, ASK_END };

enum ending { END_EXIT, END_SIGNAL, END_OUT_OF_MEMORY, END_UNFIT, END_BROKEN };

/* Why a program was not loaded. */
enum unfit { UNFIT_NOT_ELF, UNFIT_FOREIGN, UNFIT_DYNAMIC, UNFIT_DAMAGED, UNFIT_ADDRESS };

struct request {
  u32 number, room, length[2];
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

#define NOTHING ((struct span){NULL, 0})

i64 host_call(u32 number, const u64 argument[6], struct span first, struct span second, struct span out);
bool host_fetch(u32 number, u64 offset, void *bytes, u64 length);
_Noreturn void host_end(enum ending how, u64 number);

/* memory.c: the only way from an address of the tool's to a pointer of ours. */

void memory_attach(u8 *memory, u8 *stack);
void memory_reset(u64 size);
u64 memory_size(void);
u64 memory_reach(u64 address);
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

/* clock.c, signals.c, forward.c and syscalls.c */

void clock_reset(u64 realtime_nanos);
i64 sys_clock_gettime(u64 clock, u64 address, u64 unit);
i64 sys_clock_nanosleep(u64 clock, u64 flags, u64 address);

void signals_reset(void);
i64 signal_raise(u64 signal);
i64 sys_rt_sigaction(u64 signal, u64 action, u64 old);
i64 sys_rt_sigprocmask(u64 how, u64 set, u64 old);

enum { SYS_read = 63, SYS_write = 64, SYS_pread64 = 67, SYS_nanosleep = 101 };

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
