/*
 * The byte stream to the host: port 1 of a virtio console, over MMIO. Port 0 is not used, because
 * it drops bytes that it cannot deliver at once.
 */
#include <microkit.h>

#include "supervisor.h"

#define IRQ 0
#define INPUT_CAP 1 /* As in libmicrokit: where a domain waits for its events. */
#define SLOTS 32

/* Offsets of the device's registers. */
enum {
  DRIVER_FEATURES = 0x20, DRIVER_FEATURES_SEL = 0x24, QUEUE_SEL = 0x30, QUEUE_NUM = 0x38, QUEUE_READY = 0x44,
  QUEUE_NOTIFY = 0x50, INTERRUPT_STATUS = 0x60, INTERRUPT_ACK = 0x64, STATUS = 0x70,
  QUEUE_DESC = 0x80, QUEUE_DRIVER = 0x90, QUEUE_DEVICE = 0xa0,
};
enum { ACKNOWLEDGE = 1, DRIVER = 2, DRIVER_OK = 4, FEATURES_OK = 8 };
enum { F_MULTIPORT = 2, F_VERSION_1_HIGH = 1, DESC_F_WRITE = 2, AVAIL_F_NO_INTERRUPT = 1, PORT_OPEN = 6 };
enum { CONTROL_QUEUE = 3, RECEIVE_QUEUE = 4, SEND_QUEUE = 5 };

struct queue {
  _Alignas(16) struct { u64 address; u32 length; u16 flags, next; } descriptor[SLOTS];
  struct { u16 flags, index, ring[SLOTS], event; } available;
  struct { u16 flags, index; struct { u32 id, length; } ring[SLOTS]; u16 event; } used;
  u16 number, taken;
};

/* All that the device reads and writes. The tool has no mapping of it. */
struct queues {
  volatile struct queue control, receive, send;
  struct { u32 port; u16 event, value; } opening;
  _Alignas(16) u8 incoming[SLOTS][PAGE];
  u8 outgoing[16 * PAGE];
};

/* Microkit fills these in from aegis.system. */
volatile u32 *virtio_at;
struct queues *queues_at;
u64 queues_physical;

static u64 unsent;

static void barrier(void) { __asm__ volatile("dmb sy" ::: "memory"); }

static void write_register(u32 offset, u32 value) {
  barrier();
  virtio_at[offset / 4] = value;
}

static u64 physical(const volatile void *pointer) { return queues_physical + ((u64)pointer - (u64)queues_at); }

static void set_address(u32 offset, const volatile void *pointer) {
  write_register(offset, (u32)physical(pointer));
  write_register(offset + 4, (u32)(physical(pointer) >> 32));
}

static void set_up(volatile struct queue *queue, u16 number) {
  queue->number = number;
  queue->available.flags = AVAIL_F_NO_INTERRUPT;
  write_register(QUEUE_SEL, number);
  write_register(QUEUE_NUM, SLOTS);
  set_address(QUEUE_DESC, queue->descriptor);
  set_address(QUEUE_DRIVER, &queue->available);
  set_address(QUEUE_DEVICE, &queue->used);
  write_register(QUEUE_READY, 1);
}

static void enqueue(volatile struct queue *queue, u16 slot, void *bytes, u64 length, u16 flags) {
  queue->descriptor[slot].address = physical(bytes);
  queue->descriptor[slot].length = (u32)length;
  queue->descriptor[slot].flags = flags;
  queue->available.ring[queue->available.index % SLOTS] = slot;
  barrier();
  queue->available.index++;
}

void channel_acknowledge(void) {
  write_register(INTERRUPT_ACK, virtio_at[INTERRUPT_STATUS / 4]);
  microkit_irq_ack(IRQ);
}

/*
 * Waits for the next used buffer, and returns its index in the used ring. The tool is stopped, so
 * only the device can wake the supervisor.
 */
static u16 await_used(volatile struct queue *queue) {
  while (queue->used.index == queue->taken) {
    queue->available.flags = 0;
    write_register(QUEUE_NOTIFY, queue->number);
    channel_acknowledge();
    if (queue->used.index == queue->taken) seL4_Wait(INPUT_CAP, NULL);
    queue->available.flags = AVAIL_F_NO_INTERRUPT;
  }
  barrier();
  return queue->taken++ % SLOTS;
}

static void transmit(volatile struct queue *queue, void *bytes, u64 length) {
  enqueue(queue, 0, bytes, length, 0);
  write_register(QUEUE_NOTIFY, queue->number);
  await_used(queue);
}

void channel_open(void) {
  struct queues *q = queues_at;
  write_register(STATUS, ACKNOWLEDGE | DRIVER);
  write_register(DRIVER_FEATURES_SEL, 0);
  write_register(DRIVER_FEATURES, F_MULTIPORT);
  write_register(DRIVER_FEATURES_SEL, 1);
  write_register(DRIVER_FEATURES, F_VERSION_1_HIGH);
  write_register(STATUS, ACKNOWLEDGE | DRIVER | FEATURES_OK);
  set_up(&q->control, CONTROL_QUEUE);
  set_up(&q->receive, RECEIVE_QUEUE);
  set_up(&q->send, SEND_QUEUE);
  write_register(STATUS, ACKNOWLEDGE | DRIVER | FEATURES_OK | DRIVER_OK);
  for (u16 slot = 0; slot < SLOTS; slot++) enqueue(&q->receive, slot, q->incoming[slot], PAGE, DESC_F_WRITE);
  q->opening.port = 1;
  q->opening.event = PORT_OPEN;
  q->opening.value = 1;
  /*
   * Poll instead of blocking: the child has not faulted yet, and its fault would be mistaken for
   * the device's interrupt.
   */
  enqueue(&q->control, 0, &q->opening, sizeof q->opening, 0);
  write_register(QUEUE_NOTIFY, CONTROL_QUEUE);
  while (q->control.used.index == 0) continue;
}

static void flush(void) {
  if (unsent > 0) transmit(&queues_at->send, queues_at->outgoing, unsent);
  unsent = 0;
}

void channel_send(const void *bytes, u64 length) {
  for (u64 done = 0, part; done < length; done += part) {
    if (unsent == sizeof queues_at->outgoing) flush();
    part = min_u64(length - done, sizeof queues_at->outgoing - unsent);
    memcpy(queues_at->outgoing + unsent, (const u8 *)bytes + done, part);
    unsent += part;
  }
}

void channel_receive(void *bytes, u64 length) {
  static u16 slot;
  static u64 at, end;
  volatile struct queue *queue = &queues_at->receive;
  flush();
  for (u64 done = 0, part; done < length; done += part) {
    if (at == end) {
      u16 place = await_used(queue);
      slot = queue->used.ring[place].id % SLOTS;
      end = min_u64(queue->used.ring[place].length, PAGE);
      at = 0;
    }
    part = min_u64(length - done, end - at);
    memcpy((u8 *)bytes + done, queues_at->incoming[slot] + at, part);
    at += part;
    if (at == end) enqueue(queue, slot, queues_at->incoming[slot], PAGE, DESC_F_WRITE);
  }
}
