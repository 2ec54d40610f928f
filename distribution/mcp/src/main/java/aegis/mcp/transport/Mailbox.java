package aegis.mcp.transport;

import aegis.mcp.client.Outlet;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Message;
import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Messages on their way to one HTTP response, so that a slow reader holds up no one else. */
final class Mailbox implements Outlet {
  private static final long MOST_BYTES = 8L << 20;

  /** A message; or the end, with the response if there is one. */
  @SuppressWarnings("ArrayRecordComponent") // Items are never compared.
  record Item(byte @Nullable [] bytes, boolean isLast, int errorCode) {}

  private final BlockingQueue<Item> items = new LinkedBlockingQueue<>();
  private final AtomicLong waiting = new AtomicLong();

  /** Drops the message if the client is too far behind. */
  @Override
  public void send(Message message) {
    if (waiting.get() < MOST_BYTES) {
      byte[] bytes = Json.bytes(message.tree());
      waiting.addAndGet(bytes.length);
      items.add(new Item(bytes, false, 0));
    }
  }

  @Override
  public void finish(@Nullable JsonNode response) {
    items.add(
        response == null
            ? new Item(null, true, 0)
            : new Item(Json.bytes(response), true, response.path("error").path("code").asInt()));
  }

  @Nullable Item poll(Duration most) throws InterruptedException {
    Item item = items.poll(most.toMillis(), TimeUnit.MILLISECONDS);
    if (item != null && item.bytes() != null && !item.isLast()) {
      waiting.addAndGet(-item.bytes().length);
    }
    return item;
  }
}
