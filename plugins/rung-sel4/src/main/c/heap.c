/*
 * brk grows up from the program, and mmap down from the end of memory. This file only tracks which
 * pages are in use: all memory is mapped for the tool from the start, and it cannot grow.
 */
#include "supervisor.h"

enum { PROT_WRITE = 2, MAP_SHARED = 1, MAP_FIXED = 0x10, MAP_ANONYMOUS = 0x20, MAP_NORESERVE = 0x4000, MAP_FIXED_NOREPLACE = 0x100000 };
enum { MADV_DONTNEED = 4 };

static u64 used[MAX_MEMORY_SIZE / PAGE / 64];
static u64 break_start, break_now;

/* The pages in this range were never allocated, so they are still zero and use no host RAM. */
static u64 fresh_start, fresh_end;

static u64 end_of_memory(void) { return MEMORY_BASE + memory_size(); }

static bool is_heap_range(u64 address, u64 size) {
  return address % PAGE == 0 && size > 0 && address - MEMORY_BASE < MAX_MEMORY_SIZE && size <= memory_bytes_from(address);
}

static u64 page_of(u64 address) { return (address - MEMORY_BASE) / PAGE; }

static bool is_used(u64 page) { return used[page / 64] >> page % 64 & 1; }

static bool is_free(u64 start, u64 end) {
  for (u64 page = page_of(start); page < page_of(end); page++)
    if (is_used(page)) return false;
  return true;
}

static void mark(u64 start, u64 end, bool in_use) {
  for (u64 page = page_of(start); page < page_of(end); page++)
    used[page / 64] = (used[page / 64] & ~(1ul << page % 64)) | (u64)in_use << page % 64;
}

static void clear(u64 start, u64 end) {
  if (start < end) memset(memory_span(start, end - start), 0, end - start);
}

static void claim(u64 start, u64 end) {
  mark(start, end, true);
  clear(start, min_u64(end, fresh_start));
  clear(start > fresh_end ? start : fresh_end, end);
  if (end <= fresh_start || start >= fresh_end) return;
  if ((i64)(start - fresh_start) > (i64)(fresh_end - end)) fresh_end = start;
  else fresh_start = min_u64(end, fresh_end);
}

/* Returns the address of the highest free range of this size, or 0. */
static u64 find_free_range(u64 size) {
  u64 run = 0;
  for (u64 page = memory_size() / PAGE; page-- > 0;) {
    run = is_used(page) ? 0 : run + PAGE;
    if (run == size) return MEMORY_BASE + page * PAGE;
    if (used[page / 64] == ~0ul) page -= page % 64;
  }
  return 0;
}

void heap_reset(void) {
  memset(used, 0, (memory_size() / PAGE + 63) / 64 * sizeof *used);
  fresh_start = break_start = break_now = MEMORY_BASE;
  fresh_end = end_of_memory();
}

/*
 * Marks a program segment's pages as used. It clears nothing, since two segments may share a page.
 */
void heap_claim_program(u64 offset, u64 size) {
  u64 start = MEMORY_BASE + offset, end = start + size;
  mark(start & -PAGE, page_up(end), true);
  if (page_up(end) > break_start) fresh_start = break_start = break_now = page_up(end);
}

/* When brk fails, the C library falls back to mmap. */
i64 sys_brk(u64 wanted) {
  if (wanted < break_start || wanted > end_of_memory()) return (i64)break_now;
  u64 before = page_up(break_now), after = page_up(wanted);
  if (!is_free(before, after)) return (i64)break_now;
  if (after > before) claim(before, after);
  mark(after, before, false);
  break_now = wanted;
  return (i64)break_now;
}

static i64 fill_from_file(u64 address, u64 size, u64 descriptor, u64 offset) {
  for (u64 done = 0; done < size;) {
    i64 count = forward(SYS_pread64, (u64[6]){descriptor, address + done, size - done, offset + done});
    if (count <= 0) return count;
    done += (u64)count;
  }
  return 0;
}

i64 sys_mmap(const u64 argument[6]) {
  u64 address = argument[0], size = page_up(argument[1]), protection = argument[2], flags = argument[3];
  if (argument[1] == 0 || argument[5] % PAGE != 0) return -EINVAL;
  if (size == 0) return -ENOMEM;
  if (!(flags & MAP_ANONYMOUS) && (flags & MAP_SHARED) && (protection & PROT_WRITE)) return -ENODEV;
  if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
    if (!is_heap_range(address, size)) return -ENOMEM;
    if ((flags & MAP_FIXED_NOREPLACE) && !is_free(address, address + size)) return -EEXIST;
  } else if (!(address = find_free_range(size))) {
    /* A program that only reserves address space can retry with a smaller size. */
    if (protection == 0 || (flags & MAP_NORESERVE)) return -ENOMEM;
    host_end(END_OUT_OF_MEMORY, 0);
  }
  claim(address, address + size);
  i64 failure = flags & MAP_ANONYMOUS ? 0 : fill_from_file(address, size, argument[4], argument[5]);
  if (failure) mark(address, address + size, false);
  return failure ? failure : (i64)address;
}

i64 sys_munmap(u64 address, u64 length) {
  if (!is_heap_range(address, page_up(length))) return -EINVAL;
  mark(address, address + page_up(length), false);
  return 0;
}

/* Only MADV_DONTNEED has an effect, because allocators expect zeroed pages after it. */
i64 sys_madvise(u64 address, u64 length, u64 advice) {
  if (advice != MADV_DONTNEED || length == 0) return 0;
  if (!is_heap_range(address, page_up(length))) return -EINVAL;
  clear(address, address + page_up(length));
  return 0;
}
