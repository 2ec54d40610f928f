#include "filter.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <stddef.h>

#if defined(__x86_64__)
#define NATIVE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE AUDIT_ARCH_AARCH64
#else
#error "Aegis runs on x86-64 and aarch64"
#endif

/* Calls from here on (Linux 5.1) are new enough that programs fall back if told ENOSYS. */
enum { FIRST_RECENT_CALL = 424, CALLS = 512 };

/* The kernel's time to load a filter grows with its length, and every sandbox pays it. */
static struct sock_filter program[2048];
static unsigned short length;

static void emit(uint16_t code, uint32_t value, unsigned yes, unsigned no) {
  if (length == COUNT(program) || yes > UINT8_MAX || no > UINT8_MAX) abort();
  program[length++] = (struct sock_filter){code, (uint8_t)yes, (uint8_t)no, value};
}

static void load(size_t offset) {
  emit(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0, 0);
}

static void emit_return(uint32_t action) {
  emit(BPF_RET | BPF_K, action, 0, 0);
}

void filter_begin(void) {
  load(offsetof(struct seccomp_data, arch));
  emit(BPF_JMP | BPF_JEQ, NATIVE, 1, 0);
  emit_return(SECCOMP_RET_KILL_PROCESS);
  load(offsetof(struct seccomp_data, nr));
}

/* Rules that follow each other and differ only in their call share their instructions. */
static struct {
  uint32_t calls[32], action;
  unsigned count;
  struct test tests[2];
} group;

static void emit_group(void) {
  static const uint16_t jumps[] = {[EQUALS] = BPF_JEQ,   [DIFFERS] = BPF_JEQ,
                                   [ABOVE] = BPF_JGT,    [AT_MOST] = BPF_JGT,
                                   [HAS_ANY] = BPF_JSET, [HAS_NONE] = BPF_JSET};
  if (!group.count) return;
  const struct test *tests = group.tests;
  unsigned count = tests[0].comparison == ALWAYS ? 0 : tests[1].comparison == ALWAYS ? 1 : 2;
  while (group.count--) {
    unsigned past = count ? 2 * count + 2 : 1;
    emit(BPF_JMP | BPF_JEQ, group.calls[group.count], group.count, group.count ? 0 : past);
  }
  group.count = 0;
  for (unsigned i = 0; i < count; i++) {
    enum comparison comparison = tests[i].comparison;
    bool negated = comparison == DIFFERS || comparison == AT_MOST || comparison == HAS_NONE;
    unsigned past = 2 * (count - i) - 1;
    load(offsetof(struct seccomp_data, args) + sizeof(uint64_t) * tests[i].argument);
    emit(BPF_JMP | jumps[comparison], tests[i].value, negated ? past : 0, negated ? 0 : past);
  }
  emit_return(group.action);
  if (count) load(offsetof(struct seccomp_data, nr));
}

void filter_rule(int call, uint32_t action, const struct test tests[2]) {
  if (group.count == COUNT(group.calls) || action != group.action ||
      memcmp(tests, group.tests, sizeof group.tests)) {
    emit_group();
  }
  group.calls[group.count++] = (uint32_t)call;
  group.action = action;
  memcpy(group.tests, tests, sizeof group.tests);
}

/* Makes one jump at each end of a range of allowed numbers, in their order. */
void filter_allow_only(const short *allowed, size_t count) {
  emit_group();
  bool listed[CALLS + 1] = {0};
  for (size_t i = 0; i < count; i++) listed[allowed[i]] = true;
  unsigned left = 0;
  for (uint32_t call = 1; call <= CALLS; call++) left += listed[call] != listed[call - 1];
  enum { TO_DENIAL = 0, TO_ALLOW = 3 };
  for (uint32_t call = 1; call <= CALLS; call++) {
    if (listed[call] == listed[call - 1]) continue;
    emit(BPF_JMP | BPF_JGE, call, 0, --left + (listed[call] ? TO_DENIAL : TO_ALLOW));
  }
  emit(BPF_JMP | BPF_JGE, FIRST_RECENT_CALL, 0, 1);
  emit_return(DENY(ENOSYS));
  emit_return(DENY(EPERM));
  emit_return(SECCOMP_RET_ALLOW);
}

void filter_allow_rest(void) {
  emit_group();
  emit_return(SECCOMP_RET_ALLOW);
}

/* Returns the listener, or 0 without one, or -1. */
int filter_install(bool with_listener) {
  /* From Linux 5.19: a signal does not interrupt a call that the broker has begun to answer. */
  enum { WAIT_KILLABLE_RECV = 1 << 5 };
  struct sock_fprog whole = {length, program};
  unsigned flags = with_listener ? SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV : 0;
  long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &whole);
  if (result < 0 && errno == EINVAL && with_listener) {
    result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &whole);
  }
  return (int)result;
}
