/*
 * The one program that every shipped Linux rung starts. It does what must happen between clone and
 * exec, and then relays the tool's streams over the channel. The host makes every decision, and
 * sends them in the SETUP frame. main.c has the order of the steps.
 */
#ifndef AEGIS_INIT_H
#define AEGIS_INIT_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* channel.c: frames to and from the host. Frame.java describes the format. */
struct frame {
  uint8_t type, stream;
  uint16_t zero;
  uint32_t length;
};
extern int channel_in, channel_out;
void channel_read(void *bytes, size_t length);
struct frame channel_read_header(void);
char *channel_read_payload(struct frame frame);
char **channel_read_strings(struct frame frame, enum frame_type type);
void channel_send(enum frame_type type, int stream, const void *payload, uint32_t length);
ssize_t channel_forward(int stream, int fd, size_t max_bytes, bool bulk);
void channel_send_number(enum frame_type type, int stream, uint32_t number);

/* Each of these reports "cannot FORMAT: strerror(errno)" to the host with a code, and exits. */
__attribute__((noreturn, format(printf, 2, 3))) void fail_as(enum init_error code,
                                                             const char *format, ...);
#define fail(...) fail_as(ERROR_OTHER, __VA_ARGS__)
#define REFUSE(...) (errno = EPROTO, fail_as(ERROR_PROTOCOL, __VA_ARGS__))

/* These fail in the same way if a call returns a negative number. */
#define MUST_AS(code, call, ...) \
  do { \
    if ((call) < 0) fail_as(code, __VA_ARGS__); \
  } while (0)
#define MUST(call, ...) MUST_AS(ERROR_OTHER, call, __VA_ARGS__)

/* setup.c: the steps that the host sent. Step.java describes each. */
struct step {
  enum step_kind kind;
  const char *name, *first, *second;
};
extern const struct step *steps;
#define FOR_STEPS(step) for (const struct step *step = steps; step->name; step++)
enum role setup_read(void);
void setup_read_cgroups(void);
const char *setting(enum step_kind kind);
uint64_t setting_number(enum step_kind kind);

/* steps.c: checks the steps against their rules. */
enum step_kind step_named(const char *name);
enum role steps_check(void);

/* files.c */
int open_without_links(int folder, const char *path);
int write_file(int folder, const char *path, const char *text);
ssize_t read_file(const char *path, char *text, size_t size);
void for_each_process(void (*visit)(pid_t pid, void *data), void *data);

/* guard.c, cgroup.c, namespaces.c, root.c: creating the sandbox. */
enum { FIRST_PASSED_FD = 3 };
void guard_fork(uint64_t namespaces);
void guard_fork_and(uint64_t namespaces, void (*meanwhile)(pid_t child));
void guard_use_pipes(int stop, int status);
pid_t cgroup_clone(uint64_t namespaces);
void cgroup_join(void);
void cgroup_pass(void);
void cgroup_join_passed(void);
int cgroup_watch_memory(void);
bool counts_oom_kill(const char *events);
int namespaces_open_proc(void);
void namespaces_map(uid_t uid, gid_t gid);
void namespaces_configure(void);
void namespaces_renumber_user(void);
void namespaces_separate_user(int own_proc);
void namespaces_hide_cgroups(void);
void namespaces_set_hostname(void);
void namespaces_raise_loopback(void);
void root_detach(void);
int root_build(const char *place);
int root_build_with(const char *place, void (*apply)(const struct step *step));
void root_apply(const struct step *step);
void root_mount_spare(const char *folder);
int root_resume(const char *spare_file);
void root_enter(int root);
void root_enter_copy(int root);
void root_amend(void);
void root_seal_proc(void);

/* fork_server.c, shared_root.c: creating many sandboxes from one setup. */
int fork_server_enter(void);
void shared_root_build(void);
bool shared_root_is_current(void);
int shared_root_complete(void);

/* launched.c: completing a sandbox that a rung's launcher has made. */
void launched_enter(void);
void launched_complete(void);

/* helper.c: programs that the host runs for a sandbox. */
void helper_listen(void);
void helper_confine(void);
__attribute__((noreturn)) void helper_execute(void);

/* machine.c, remote.c: creating the sandbox inside a virtual machine. */
void machine_boot(const char *link);
void machine_enter(void);
void machine_limit_tool(void);
bool machine_ran_out_of_memory(void);
void remote_mount(const char *path, int link);

/* readback.c: what a container engine really did. */
void readback_check(void);
bool readback_limits_memory(void);
bool readback_limits_tasks(void);
bool readback_ran_out_of_memory(void);

/* privileges.c, landlock.c, policy.c: confining the tool. */
void privileges_set_init_apart(void);
void privileges_drop(void);
void privileges_limit(void);
int landlock_abi(void);
void landlock_apply(void);
int policy_apply(pid_t last_own_task);
void policy_apply_to_runtime(void);

/* tool.c, relay.c, meter.c, broker.c: the running tool. */
struct tool {
  pid_t pid;
  int streams[3];
  int broker;
  int exec_error;
};
struct tool tool_start(pid_t last_own_task);
bool tool_owns(pid_t pid);
void tool_kill(void);
__attribute__((noreturn)) void relay(struct tool tool);
pid_t meter_start(void);
bool meter_tripped(void);
bool meter_is_strict(void);
void broker_answer(int listener, pid_t leader);

/* attempts.c, connect.c, shown_limits.c: see broker.h for the calls that they answer. */
void attempts_add_rules(void);
bool attempts_cover(int call);
bool connect_is_brokered(void);
int connect_retry(void);
void shown_limits_pin(void);

/* loopback.c */
int loopback_bind(int fd);
void loopback_add_rules(void);
void loopback_check(void);

/* home.c */
void home_write_file(struct frame frame);
void home_make_links(void);
void home_check_room(void);
void home_check_room_at_times(void);

/* streams.c, network.c: relaying the tool's streams and connections. */
union socket_address {
  struct sockaddr any;
  struct sockaddr_in four;
  struct sockaddr_in6 six;
};
int streams_free_id(void);
void streams_open(int id, int fd);
void streams_close(int id);
bool streams_receive(struct frame frame);
int streams_watch(struct pollfd *events);
void streams_serve(const struct pollfd *events, int count);
void network_open(void);
int network_resolver(void);
int network_listeners(void);
void network_forward_query(void);
void network_accept(void);
void network_send_address(enum frame_type type, int stream, const union socket_address *address);
bool network_receive(struct frame frame);

#endif
