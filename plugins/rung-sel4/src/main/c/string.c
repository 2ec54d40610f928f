/*
 * The two functions that the compiler may emit calls to. They work on words, because under
 * emulation a word costs the same as a byte.
 */
#include "supervisor.h"

typedef u64 __attribute__((may_alias, aligned(1))) word;

void *memcpy(void *to, const void *from, size_t length) {
  u8 *target = to;
  const u8 *source = from;
  for (; length >= 8; length -= 8, target += 8, source += 8) *(word *)target = *(const word *)source;
  while (length--) *target++ = *source++;
  return to;
}

void *memset(void *to, int byte, size_t length) {
  u8 *target = to;
  for (; length >= 8; length -= 8, target += 8) *(word *)target = (u8)byte * 0x0101010101010101ul;
  while (length--) *target++ = (u8)byte;
  return to;
}
