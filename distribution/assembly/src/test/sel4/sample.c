/* An ordinary program that knows nothing of Aegis. Its first argument says what to do. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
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

static const char *outcome(long result) { return result < 0 ? strerrorname_np(errno) : "ok"; }

static void *idle(void *unused) { return unused; }

static void ignore(int signal) { (void)signal; }

/* Exits with 1 if it cannot have the facility. */
static void need(const char *facility) {
  int result = -1, ends[2];
  pthread_t thread;
  if (!strcmp(facility, "pipe")) result = pipe(ends);
  if (!strcmp(facility, "fork") && (result = fork()) == 0) _exit(0);
  if (!strcmp(facility, "thread")) result = -pthread_create(&thread, NULL, idle, NULL);
  if (!strcmp(facility, "exec")) result = execl("/bin/true", "true", NULL);
  if (!strcmp(facility, "handler") && signal(SIGUSR1, ignore) != SIG_ERR) result = raise(SIGUSR1);
  if (!strcmp(facility, "socket")) result = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  if (!strcmp(facility, "mapping"))
    result = -(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, open("/tmp/mapped", O_RDWR | O_CREAT, 0600), 0) == MAP_FAILED);
  if (result < 0) exit(1);
}

static void show_identity(void) {
  uid_t real, effective, saved;
  printf("leads %d %d %d\n", getpgrp() == getpid(), getpgid(getpid()) == getpid(), getsid(0) == getpid());
  printf("setsid %s\n", outcome(setsid()));
  printf("setpgid %s\n", outcome(setpgid(0, 0)));
  printf("getpgid %s\n", outcome(getpgid(30000)));
  printf("wait %s\n", outcome(wait(NULL)));
  printf("getresuid %d\n", !getresuid(&real, &effective, &saved) && real == getuid() && saved == real);
  printf("setreuid %s\n", outcome(setreuid((uid_t)-1, getuid())));
}

static int below(int bound) { return rand() % bound; }

/*
 * Prints the results of a fixed series of lock calls, through two open files. The ranges have two
 * owners, the process and the second file, so a query has only one right answer.
 */
static void use_locks(const char *path) {
  int files[] = {open(path, O_RDWR), open(path, O_RDWR)};
  for (int i = 0; i < 2000; i++) {
    int which = below(2), action = below(20);
    struct flock lock = {0};
    lock.l_type = (short)below(action < 8 ? 2 : 3);
    lock.l_whence = (short)below(3);
    lock.l_start = below(40) - 3;
    lock.l_len = below(16) - 4;
    if (action < 8) {
      printf("get %s", outcome(fcntl(files[which], which ? F_OFD_GETLK : F_GETLK, &lock)));
      printf(" %d %d %ld %ld %d\n", lock.l_type, lock.l_whence, lock.l_start, lock.l_len, lock.l_pid == getpid() ? 1 : lock.l_pid);
    } else if (action < 16) {
      printf("set %s\n", outcome(fcntl(files[which], which ? F_OFD_SETLK : F_SETLK, &lock)));
    } else if (action < 19) {
      printf("flock %s\n", outcome(flock(files[which], (int[]){LOCK_SH, LOCK_EX, LOCK_UN}[lock.l_type] | LOCK_NB)));
    } else {
      close(files[which]);
      files[which] = open(path, O_RDWR);
      lseek(files[which], below(9), SEEK_SET);
    }
  }
}

static void wait_for_own_lock(const char *path) {
  if (flock(open(path, O_RDONLY), LOCK_EX)) exit(1);
  flock(open(path, O_RDONLY), LOCK_EX);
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
  if (!strcmp(verb, "need")) need(argv[2]);
  if (!strcmp(verb, "identity")) show_identity();
  if (!strcmp(verb, "locks")) use_locks(argv[2]);
  if (!strcmp(verb, "deadlock")) wait_for_own_lock(argv[2]);
  if (!strcmp(verb, "abort")) abort();
  if (!strcmp(verb, "trap")) __builtin_trap();
  if (!strcmp(verb, "spin")) for (;;) continue;
  if (!strcmp(verb, "call"))
    for (int i = 2; i < argc; i++) printf("%s ", outcome(syscall((long)number(argv[i]), 0, 0, 0)));
#ifdef __aarch64__
  if (!strcmp(verb, "x7")) write_with_x7_set();
  if (!strcmp(verb, "sel4"))
    for (unsigned long capability = 0; capability < 512; capability++) call_sel4(atol(argv[2]), capability);
#endif
  puts("done");
}
