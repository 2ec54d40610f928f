/* Refuses a setup with anything that the init would otherwise skip, guess or misread. */
#include "init.h"

#include <arpa/inet.h>

enum word { EMPTY, ANY, TEXT, PATH, NUMBER, ID, PORT, MODE, ADDRESS, OPTIONS, LIMIT_FILE, DEVICE };

/* The roles that build a root, have a guard, start a tool, or become another program. */
enum {
  ROOTED = JAIL | RUNTIME | JAILER | MACHINE,
  GUARDED = JAIL | BARE | RUNTIME | JAILER,
  TOOLS = JAIL | BARE | MACHINE | GUEST,
  HELPERS = JAIL | RUNTIME | JAILER | ENGINE,
  /* A jailer's setup is made as a jail's is, and the jailer confines its VMM by its own means. */
  RULED = JAIL | BARE | GUEST | JAILER,
};

static const struct form {
  const char *name;
  enum word first, second;
  unsigned allowed_in, required_in;
  bool repeats;
} FORMS[] = {
#define ONCE(name, first, allowed_in, required_in) {name, first, EMPTY, allowed_in, required_in, false}
#define MANY(name, first, second, allowed_in) {name, first, second, allowed_in, 0, true}
    ONCE("role", TEXT, TOOLS | HELPERS, 0),
    ONCE("uid", ID, JAIL | RUNTIME | MACHINE, JAIL | RUNTIME | MACHINE),
    ONCE("gid", ID, JAIL | RUNTIME | MACHINE, JAIL | RUNTIME | MACHINE),
    ONCE("hostname", TEXT, JAIL | MACHINE, JAIL | MACHINE),
    ONCE("shared-host", EMPTY, BARE, BARE),
    ONCE("own-kernel", EMPTY, MACHINE | GUEST, MACHINE),
    ONCE("become", EMPTY, MACHINE, MACHINE),
    ONCE("micros", NUMBER, MACHINE, MACHINE),
    ONCE("seed", TEXT, MACHINE, MACHINE),

    {"run", ANY, EMPTY, HELPERS, RUNTIME | JAILER | ENGINE, true},
    ONCE("no-channel", EMPTY, HELPERS, 0),
    ONCE("pass-file", PATH, JAIL, 0),
    {"listen", PATH, TEXT, JAIL, 0, false},

    ONCE("bundle-root", PATH, RUNTIME | JAILER, RUNTIME | JAILER),
    ONCE("root-from", PATH, MACHINE, MACHINE),
    ONCE("root-takes-devices", EMPTY, JAILER, 0),
    MANY("bind-read", PATH, PATH, ROOTED),
    MANY("bind-write", PATH, PATH, ROOTED),
    MANY("bind-device", PATH, PATH, ROOTED),
    MANY("tmpfs", PATH, OPTIONS, ROOTED),
    MANY("devpts", PATH, OPTIONS, ROOTED),
    MANY("proc", PATH, OPTIONS, ROOTED),
    MANY("folder", PATH, EMPTY, ROOTED),
    MANY("file", PATH, ANY, ROOTED),
    MANY("link", PATH, TEXT, ROOTED),
    MANY("seal", PATH, EMPTY, ROOTED),
    MANY("freeze-outside", PATH, EMPTY, RUNTIME),
    MANY("hide-outside", PATH, EMPTY, RUNTIME),

    MANY("cgroup", PATH, EMPTY, GUARDED),
    ONCE("cgroup2", PATH, GUARDED, 0),
    ONCE("watch-memory", PATH, GUARDED, 0),
    MANY("pass-cgroup", PATH, EMPTY, RUNTIME),
    ONCE("passed-cgroups", ID, GUEST, 0),
    MANY("guest-limit", LIMIT_FILE, NUMBER, MACHINE),
    ONCE("read-back", EMPTY, GUEST, 0),
    MANY("expect", PATH, TEXT, GUEST),
    ONCE("millicores", NUMBER, GUEST, 0),
    ONCE("tasks", NUMBER, TOOLS, 0),
    ONCE("meter", NUMBER, TOOLS, 0),
    MANY("meter-files", PATH, EMPTY, TOOLS),
    ONCE("only-metered-memory", EMPTY, TOOLS, 0),

    MANY("may-read", PATH, EMPTY, RULED),
    MANY("may-write", PATH, DEVICE, RULED),
    MANY("may-connect", PATH, EMPTY, RULED),
    ONCE("host-sockets-in-sight", EMPTY, TOOLS, 0),
    ONCE("no-attributes", EMPTY, TOOLS, 0),
    ONCE("resolver", EMPTY, JAIL | MACHINE | GUEST, 0),
    MANY("port", PORT, EMPTY, JAIL | MACHINE | GUEST),
    MANY("address", ADDRESS, EMPTY, JAIL | MACHINE | GUEST),
    ONCE("directory", PATH, TOOLS, 0),
    ONCE("umask", MODE, TOOLS, 0),
};

static bool is_number(const char *text, uint64_t max) {
  return *text && !text[strspn(text, "0123456789")] && strtoull(text, NULL, 10) <= max;
}

static bool fits(const char *text, enum word word) {
  struct in6_addr address;
  switch (word) {
  case EMPTY: return !*text;
  case ANY: return true;
  case TEXT: return *text;
  case PATH: return *text == '/';
  case NUMBER: return is_number(text, INT64_MAX);
  /* The highest number would tell setresuid() to change nothing. */
  case ID: return is_number(text, UINT32_MAX - 1);
  case PORT: return is_number(text, UINT16_MAX);
  case MODE: return is_number(text, 0777);
  case ADDRESS: return inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, &address) == 1;
  /* The kernel refuses an unknown option, but an empty one would end the list. */
  case OPTIONS: return *text != ',' && !strstr(text, ",,");
  case LIMIT_FILE: return !strcmp(text, "memory.max") || !strcmp(text, "pids.max");
  case DEVICE: return !*text || !strcmp(text, "device");
  }
  return false;
}

#define REFUSE(...) (errno = EPROTO, fail(__VA_ARGS__))

static enum role role_named(const char *name) {
  static const struct {
    const char *name;
    enum role role;
  } ROLES[] = {{"jail", JAIL},       {"bare", BARE},     {"runtime", RUNTIME}, {"jailer", JAILER},
               {"machine", MACHINE}, {"engine", ENGINE}, {"guest", GUEST}};
  if (!name) REFUSE("take a setup without the step \"role\"");
  for (size_t i = 0; i < COUNT(ROLES); i++) {
    if (!strcmp(ROLES[i].name, name)) return ROLES[i].role;
  }
  REFUSE("take the unknown role \"%s\"", name);
}

static void check(const struct step *step, enum role role) {
  const struct form *form = FORMS;
  while (form < FORMS + COUNT(FORMS) && !is(step, form->name)) form++;
  if (form == FORMS + COUNT(FORMS)) REFUSE("take the unknown step \"%s\"", step->name);
  if (!(form->allowed_in & role)) {
    REFUSE("take the step \"%s\" in the role \"%s\"", step->name, setting("role"));
  }
  if (!fits(step->first, form->first) || !fits(step->second, form->second)) {
    REFUSE("take the step \"%s\" with the words \"%s\" and \"%s\"", step->name, step->first,
           step->second);
  }
  if (!form->repeats && strcmp(setting(step->name), step->first)) {
    REFUSE("take the step \"%s\" twice, with different words", step->name);
  }
}

/* The first of these steps would do nothing, or the wrong thing, without the second. */
static void check_pair(const char *step, const char *needed) {
  if (setting(step) && !setting(needed)) REFUSE("take the step \"%s\" without \"%s\"", step, needed);
}

enum role steps_check(void) {
  enum role role = role_named(setting("role"));
  FOR_STEPS(step) check(step, role);
  for (const struct form *form = FORMS; form < FORMS + COUNT(FORMS); form++) {
    if (form->required_in & role) check_pair("role", form->name);
  }
  if (!setting("run")) check_pair("role", "directory");
  check_pair("directory", "umask");
  check_pair("expect", "read-back");
  check_pair("millicores", "read-back");
  check_pair("port", "resolver");
  check_pair("address", "resolver");
  check_pair("no-channel", "run");
  check_pair("pass-file", "run");
  check_pair("listen", "run");
  return role;
}
