/* Tells the host of system calls that failed only because this machine lacks them. */
#include "supervisor.h"

/*
 * Calls that programs and C libraries try as a matter of course, and do without or replace with an
 * older call. Reporting them would blame them for every failure.
 */
static const u16 OPTIONAL[] = {
    /* sendfile */ 71,         /* set_robust_list */ 99, /* sched_getaffinity */ 123, /* sigaltstack */ 132,
    /* prctl */ 167,           /* mremap */ 216,         /* fadvise64 */ 223,         /* prlimit64 */ 261,
    /* copy_file_range */ 285, /* statx */ 291,          /* rseq */ 293,              /* clone3 */ 435,
    /* close_range */ 436,     /* faccessat2 */ 439,     /* fchmodat2 */ 452,
};

void report_unsupported(u64 number, u64 first_argument) {
  for (u64 i = 0; i < COUNT(OPTIONAL); i++)
    if (OPTIONAL[i] == number) return;
  host_call(REQUEST_UNSUPPORTED, (u64[6]){number, first_argument}, EMPTY_SPAN, EMPTY_SPAN, EMPTY_SPAN);
}
