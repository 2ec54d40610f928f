/* The supervisor's Microkit entry points, and its seL4 calls that control the tool's thread. */
#include <microkit.h>

#include "supervisor.h"

#if defined(CONFIG_PRINTING) || defined(CONFIG_DEBUG_BUILD)
#error "a debug kernel has system calls that any domain may make: use the SDK's release configuration"
#endif

#define TOOL 1
#define WORDS(type) (sizeof(type) / sizeof(seL4_Word))

_Static_assert(offsetof(seL4_UserContext, x8) == offsetof(struct registers, x[8]), "the registers have moved");

/* Microkit fills these in from aegis.system. */
u8 *memory_at, *stack_at;

u64 machine_nanos(void) {
  u64 ticks, per_second;
  __asm__ volatile("mrs %0, cntpct_el0; mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(per_second));
  return ticks / per_second * BILLION + ticks % per_second * BILLION / per_second;
}

_Noreturn void machine_halt(void) { __builtin_trap(); }

void init(void) {
  memory_attach(memory_at, stack_at);
  channel_open();
}

void notified(microkit_channel channel) {
  (void)channel;
  channel_acknowledge();
}

/* Uses only the fault type from the message. Everything else is read from the stopped thread. */
seL4_Bool fault(microkit_child child, microkit_msginfo message, microkit_msginfo *reply) {
  static bool started;
  static union {
    seL4_UserContext all;
    struct registers used;
  } thread;
  if (child != TOOL) host_end(END_INTERNAL_ERROR, 0);
  seL4_Word words = started ? WORDS(thread.used) : WORDS(thread.all);
  if (started) {
    if (seL4_TCB_ReadRegisters(BASE_TCB_CAP + TOOL, false, 0, words, &thread.all)) host_end(END_INTERNAL_ERROR, 0);
    tool_trapped(&thread.used, microkit_msginfo_get_label(message) == seL4_Fault_VMFault);
  } else {
    /* QEMU notices writes to code. Real hardware would need a cache flush here. */
    thread.used = tool_start();
    started = true;
  }
  if (seL4_TCB_WriteRegisters(BASE_TCB_CAP + TOOL, false, 0, words, &thread.all)) host_end(END_INTERNAL_ERROR, 0);
  *reply = microkit_msginfo_new(0, 0);
  return seL4_True;
}
