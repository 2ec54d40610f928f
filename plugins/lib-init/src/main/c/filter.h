/* Assembles a seccomp program: rules, of which the first match wins, and then an allow-list. */
#ifndef AEGIS_FILTER_H
#define AEGIS_FILTER_H

#include "init.h"

#include <linux/seccomp.h>

/* Each looks at the low 32 bits of an argument, which are all that the kernel reads of an int. */
enum comparison { ALWAYS, EQUALS, DIFFERS, ABOVE, AT_MOST, HAS_ANY, HAS_NONE };
struct test {
  unsigned argument;
  enum comparison comparison;
  uint32_t value;
};

#define DENY(error) (SECCOMP_RET_ERRNO | (error))
/* RULE(call, action), with up to two tests after them that must both hold. */
#define RULE(call, ...) RULE_OF(call, __VA_ARGS__, {0}, {0})
#define RULE_OF(call, action, ...) filter_rule(call, action, (struct test[]){__VA_ARGS__})

void filter_begin(void);
void filter_rule(int call, uint32_t action, const struct test tests[2]);
void filter_allow_only(const short *allowed, size_t count);
void filter_allow_rest(void);
int filter_install(bool with_listener);

#endif
