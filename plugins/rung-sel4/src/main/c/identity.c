/*
 * The tool's process, group, session and user. It is the only process, it leads its own session,
 * and it has no privileges, so none of these can change.
 */
#include "supervisor.h"

static bool is_tool(int process) { return process == 0 || process == TOOL_PID; }

/* Serves getpgid and getsid. The C library's getpgrp is getpgid(0). */
i64 sys_getpgid(int process) { return is_tool(process) ? TOOL_PID : -ESRCH; }

/* Linux does not let a session's leader set its group, even to the one that it has. */
i64 sys_setpgid(int process, int group) { return group < 0 ? -EINVAL : is_tool(process) ? -EPERM : -ESRCH; }

/* Serves getresuid and getresgid. */
i64 sys_getresuid(const u64 address[3]) {
  for (int i = 0; i < 3; i++)
    if (copy_out(address[i], &(u32){TOOL_ID}, sizeof(u32))) return -EFAULT;
  return 0;
}

/* Serves the calls that set several user or group ids, where -1 leaves an id as it is. */
i64 sys_setresuid(const u64 *id, int count) {
  for (int i = 0; i < count; i++)
    if ((u32)id[i] != TOOL_ID && (u32)id[i] != UINT32_MAX) return -EPERM;
  return 0;
}
