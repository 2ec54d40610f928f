/* An ordinary program that knows nothing of Aegis. Its first argument says what to do. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static unsigned long number(const char *text) { return strtoul(text, NULL, 0); }

static void show_world(char **arguments) {
  unsigned long long random = 0;
  while (*arguments) printf("[%s]", *arguments++);
  if (getrandom(&random, sizeof random, 0) != sizeof random) abort();
  printf("\n%s\n%lld\n%llx\n", getenv("GREETING"), (long long)time(NULL), random);
  fputs("to stderr", stderr);
  exit(7);
}

static void use_memory(size_t size) {
  volatile char *bytes = malloc(size);
  for (size_t at = 0; at < size; at += 4096) bytes[at] = 1;
}

#ifdef __aarch64__
/* Makes an "svc" at run time, which the loader cannot have rewritten. x7 names seL4's own call. */
static void call_sel4(long call, unsigned long capability) {
  static uint32_t *code;
  if (!code) {
    static const uint32_t SVC_AND_RETURN[] = {0xd4000001, 0xd65f03c0};
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, SVC_AND_RETURN, sizeof SVC_AND_RETURN);
  }
  __asm__ volatile("mov x0, %0; mov x1, 0; mov x7, %1; mov x8, 999; blr %2"
                   :: "r"(capability), "r"(call), "r"(code)
                   : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x30", "memory");
}

/* Linux ignores x7. seL4 would take this for a wait that never ends. */
static void write_with_x7_set(void) {
  __asm__ volatile("mov x0, 1; mov x1, %0; mov x2, 3; mov x7, -7; mov x8, 64; svc 0"
                   :: "r"("x7 ") : "x0", "x1", "x2", "x7", "x8", "memory");
}
#endif

int main(int argc, char **argv) {
  const char *verb = argc > 1 ? argv[1] : "";
  if (!strcmp(verb, "world")) show_world(argv + 2);
  if (!strcmp(verb, "load")) (void)*(volatile char *)number(argv[2]);
  if (!strcmp(verb, "store")) *(volatile char *)number(argv[2]) = '!';
  if (!strcmp(verb, "use")) use_memory(number(argv[2]) << 20);
  if (!strcmp(verb, "abort")) abort();
  if (!strcmp(verb, "trap")) __builtin_trap();
  if (!strcmp(verb, "spin")) for (;;) continue;
  if (!strcmp(verb, "call"))
    for (int i = 2; i < argc; i++) printf("%s ", syscall((long)number(argv[i]), 0, 0, 0) < 0 ? strerrorname_np(errno) : "ok");
#ifdef __aarch64__
  if (!strcmp(verb, "x7")) write_with_x7_set();
  if (!strcmp(verb, "sel4"))
    for (unsigned long capability = 0; capability < 512; capability++) call_sel4(atol(argv[2]), capability);
#endif
  puts("done");
}
