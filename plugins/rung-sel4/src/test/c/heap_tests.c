#include "rig.h"

enum { BRK = 214, MUNMAP = 215, MMAP = 222, MADVISE = 233, READ_WRITE = 3, PRIVATE = 2, ANONYMOUS = 0x22, FIXED = 0x10 };

#define PAGES (RIG_MEMORY / PAGE)
#define PROGRAM_PAGES 3

static bool taken[PAGES];

/* Checks that newly allocated pages are unused and zero, and then fills them as a tool would. */
static void take(u64 start, u64 end) {
  for (u64 address = start; address < end; address += PAGE) {
    static const u8 ZEROS[PAGE];
    u64 page = (address - MEMORY_BASE) / PAGE;
    CHECK(page >= PROGRAM_PAGES && page < PAGES && !taken[page] && !memcmp(memory_span(address, PAGE), ZEROS, PAGE));
    taken[page] = true;
    memset(memory_span(address, PAGE), 0xff, PAGE);
  }
}

static void release(u64 start, u64 end) {
  for (u64 address = start; address < end; address += PAGE) taken[(address - MEMORY_BASE) / PAGE] = false;
}

static bool has_room(u64 pages) {
  u64 run = 0;
  for (u64 page = PROGRAM_PAGES; page < PAGES && run < pages; page++) run = taken[page] ? 0 : run + 1;
  return run == pages;
}

static void random_step(void) {
  u64 pages = 1 + (u64)rand() % 8, size = pages * PAGE, before = page_up((u64)CALL(BRK, 0));
  u64 place = MEMORY_BASE + (PROGRAM_PAGES + (u64)rand() % (PAGES - PROGRAM_PAGES - pages + 1)) * PAGE;
  switch (rand() % 4) {
  case 0: {
    i64 address = CALL(MMAP, 0, size - 1, 0, ANONYMOUS);
    CHECK((address != -ENOMEM) == has_room(pages));
    if (address > 0) take((u64)address, (u64)address + size);
    break;
  }
  case 1:
    CHECK(CALL(MMAP, place, size, READ_WRITE, ANONYMOUS | FIXED) == (i64)place);
    release(place, place + size);
    take(place, place + size);
    break;
  case 2:
    CHECK(CALL(MUNMAP, place, size) == 0);
    release(place, place + size);
    break;
  default: {
    u64 after = page_up((u64)CALL(BRK, before + (u64)rand() % (8 * PAGE) - 4 * PAGE));
    take(before, after);
    release(after, before);
  }
  }
}

TEST(pages_are_handed_out_zeroed_and_only_once_in_any_order_of_calls) {
  for (unsigned seed = 0; seed < 300; seed++) {
    srand(seed);
    rig_reset(LOW_BASE);
    if (setjmp(rig.stopped)) CHECK(!"the tool was ended");
    tool_start();
    memset(taken, 0, sizeof taken);
    for (int step = 0; step < 60; step++) random_step();
  }
}

TEST(more_memory_than_there_is_ends_the_tool_at_the_limit) {
  tool_start();
  CHECK(CALL(BRK, MEMORY_END + 1) == CALL(BRK, 0));
  CHECK(CALL(MMAP, 0, RIG_MEMORY, 0, ANONYMOUS) == -ENOMEM && CALL(MMAP, 0, UINT64_MAX, READ_WRITE, ANONYMOUS) == -ENOMEM);
  RUN(CALL(MMAP, 0, RIG_MEMORY, READ_WRITE, ANONYMOUS));
  CHECK(rig.state == ENDED && rig.kind == END_OUT_OF_MEMORY);
}

TEST(no_call_maps_or_clears_what_is_not_the_heap) {
  tool_start();
  const u64 places[] = {0, 0x09000000, MEMORY_BASE - PAGE, MEMORY_BASE + 1, MEMORY_END - PAGE, STACK_BASE, -PAGE};
  for (u64 i = 0; i < COUNT(places); i++) {
    CHECK(CALL(MMAP, places[i], 2 * PAGE, READ_WRITE, ANONYMOUS | FIXED) == -ENOMEM);
    CHECK(CALL(MUNMAP, places[i], 2 * PAGE) == -EINVAL && CALL(MADVISE, places[i], 2 * PAGE, 4) == -EINVAL);
  }
}

TEST(a_file_is_mapped_as_a_private_copy) {
  tool_start();
  rig.reply = (struct reply){PAGE, PAGE};
  i64 address = CALL(MMAP, 0, PAGE, READ_WRITE, PRIVATE, 5, 2 * PAGE);
  CHECK(address > 0 && *AT(char, (u64)address + 1) == 'b');
  CHECK(rig.request.number == SYS_pread64 && rig.request.argument[0] == 5 && rig.request.argument[3] == 2 * PAGE);
  CHECK(CALL(MMAP, 0, PAGE, READ_WRITE, /* MAP_SHARED */ 1, 5) == -ENODEV);
}
