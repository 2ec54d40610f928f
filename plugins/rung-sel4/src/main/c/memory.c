/*
 * Translates the tool's three address ranges to the supervisor's own addresses. A span must lie
 * within one range.
 */
#include "supervisor.h"

static struct range {
  u64 base, size;
  u8 *local;
} low = {LOW_BASE, 0, NULL}, memory = {MEMORY_BASE, 0, NULL}, stack = {STACK_BASE, STACK_SIZE, NULL};

void memory_attach(u8 *memory_start, u8 *stack_start) {
  low.local = memory.local = memory_start;
  stack.local = stack_start;
}

/* Sets how much of the mapping is backed by RAM. */
void memory_reset(u64 size) {
  memory.size = min_u64(size, MAX_MEMORY_SIZE) & -PAGE;
  low.size = min_u64(memory.size, MAX_LOW_SIZE);
}

u64 memory_size(void) { return memory.size; }

static const struct range *range_of(u64 address) {
  return address >= STACK_BASE ? &stack : address >= MEMORY_BASE ? &memory : &low;
}

/* Returns the number of bytes from an address to the end of its range, or 0 if it is invalid. */
u64 memory_bytes_from(u64 address) {
  const struct range *range = range_of(address);
  return address - range->base < range->size ? range->size - (address - range->base) : 0;
}

/* Returns NULL unless every byte is the tool's. An empty span is valid anywhere, as on Linux. */
void *memory_span(u64 address, u64 length) {
  if (length == 0) return stack.local;
  if (length > memory_bytes_from(address)) return NULL;
  return range_of(address)->local + (address - range_of(address)->base);
}

bool copy_in(void *to, u64 address, u64 length) {
  const void *from = memory_span(address, length);
  if (from) memcpy(to, from, length);
  return from != NULL;
}

/* Returns 0 or -EFAULT, as a system call does. */
i64 copy_out(u64 address, const void *from, u64 length) {
  void *to = memory_span(address, length);
  if (to) memcpy(to, from, length);
  return to ? 0 : -EFAULT;
}
