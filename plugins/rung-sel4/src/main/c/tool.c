/*
 * The placeholder program in the tool's domain at boot. It faults at once, and the supervisor then
 * loads the tool.
 */
#include <microkit.h>

void init(void) { __asm__ volatile("udf #0"); }

void notified(microkit_channel channel) { (void)channel; }
