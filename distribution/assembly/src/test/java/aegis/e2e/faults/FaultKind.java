package aegis.e2e.faults;

/**
 * The kinds of fault. Those of one round are injected in this order, so that authority is taken
 * away while the log, a client or the config is already in trouble.
 */
enum FaultKind {
  STOP_READING,
  FILL_DISK,
  LOCK_LOG,
  REMOVE_TOOL,
  NARROW_TOOL,
  REVOKE_BESIDE_BROKEN_TOOL,
  BREAK_CONFIG,
  REMOVE_JAR,
  KILL_SANDBOXES,
  KILL_HOST;

  Fault prepare(FaultRound round) throws Exception {
    return switch (this) {
      case STOP_READING -> new UnreadReplies(round);
      case FILL_DISK -> new FullDisk(round);
      case LOCK_LOG -> new LockedLog(round);
      case REMOVE_TOOL -> new RevokedTool(round, RevokedTool.Edit.REMOVE);
      case NARROW_TOOL -> new RevokedTool(round, RevokedTool.Edit.NARROW);
      case REVOKE_BESIDE_BROKEN_TOOL -> new BrokenTool(round);
      case BREAK_CONFIG -> new UnparsableConfig(round);
      case REMOVE_JAR -> new RemovedJar(round);
      case KILL_SANDBOXES -> new KilledSandboxes(round);
      case KILL_HOST -> new KilledHost(round);
    };
  }
}
