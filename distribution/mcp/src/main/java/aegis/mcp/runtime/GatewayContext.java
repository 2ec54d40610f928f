package aegis.mcp.runtime;

import aegis.mcp.memory.MemoryBudget;

/** What all the conversations of one gateway share. */
public record GatewayContext(MemoryBudget memory, GatewayThreads threads, GatewayNotices notices) {}
