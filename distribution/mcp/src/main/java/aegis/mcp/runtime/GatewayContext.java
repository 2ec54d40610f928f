package aegis.mcp.runtime;

import aegis.mcp.memory.MemoryBudget;
import aegis.workspace.Workspaces;

/** What all the conversations of one gateway share. */
public record GatewayContext(
    MemoryBudget memory, GatewayThreads threads, GatewayNotices notices, Workspaces workspaces) {}
