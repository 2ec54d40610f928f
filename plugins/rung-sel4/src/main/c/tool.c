/* All that the tool's domain holds at boot. It faults, and the supervisor puts the tool in its place. */
#include <microkit.h>

void init(void) { __asm__ volatile("udf #0"); }

void notified(microkit_channel channel) { (void)channel; }
