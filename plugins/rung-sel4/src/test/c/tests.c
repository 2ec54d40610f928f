/* With no argument, lists the tests. With a name, runs that one. */
#include "rig.h"

static struct test tests[100];
static u64 count;

void rig_add(struct test test) {
  CHECK(count < COUNT(tests));
  tests[count++] = test;
}

int main(int argc, char **argv) {
  for (u64 i = 0; i < count; i++) {
    if (argc == 1) puts(tests[i].name);
    if (argc == 1 || strcmp(argv[1], tests[i].name) != 0) continue;
    rig_reset(LOW_BASE);
    if (setjmp(rig.stopped)) CHECK(!"the tool was ended");
    tests[i].run();
    return 0;
  }
  return argc != 1;
}
