/* The tool has three ranges of addresses, which the supervisor sees elsewhere. No span leaves its range. */
#include "supervisor.h"

static struct range {
  u64 base, size;
  u8 *ours;
} low = {LOW_BASE, 0, NULL}, memory = {MEMORY_BASE, 0, NULL}, stack = {STACK_BASE, STACK_SIZE, NULL};

void memory_attach(u8 *memory_start, u8 *stack_start) {
  low.ours = memory.ours = memory_start;
  stack.ours = stack_start;
}

/* Takes how much of the mapping has RAM behind it. */
void memory_reset(u64 size) {
  memory.size = least(size, MEMORY_MOST) & -PAGE;
  low.size = least(memory.size, LOW_MOST);
}

u64 memory_size(void) { return memory.size; }

static const struct range *range_of(u64 address) {
  return address >= STACK_BASE ? &stack : address >= MEMORY_BASE ? &memory : &low;
}

/* Returns how many of the tool's bytes follow an address, or 0 if it is not the tool's. */
u64 memory_reach(u64 address) {
  const struct range *range = range_of(address);
  return address - range->base < range->size ? range->size - (address - range->base) : 0;
}

/* Returns NULL unless every byte is the tool's. An empty span is valid anywhere, as on Linux. */
void *memory_span(u64 address, u64 length) {
  if (length == 0) return stack.ours;
  if (length > memory_reach(address)) return NULL;
  return range_of(address)->ours + (address - range_of(address)->base);
}

bool copy_in(void *to, u64 address, u64 length) {
  const void *from = memory_span(address, length);
  if (from) memcpy(to, from, length);
  return from != NULL;
}

/* Returns what the system call should. */
i64 copy_out(u64 address, const void *from, u64 length) {
  void *to = memory_span(address, length);
  if (to) memcpy(to, from, length);
  return to ? 0 : -EFAULT;
}
