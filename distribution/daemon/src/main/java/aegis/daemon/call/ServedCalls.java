package aegis.daemon.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.daemon.control.ControlConnection;
import aegis.daemon.control.ControlFrame;
import aegis.daemon.control.ControlServer;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Answers the clients of {@code run} and {@code call}, and knows which of their calls are running.
 */
public final class ServedCalls implements ControlServer.CallHandler {
  /** The client holds a reason in a buffer of 4 KiB. */
  private static final int MAX_REASON_CHARS = 1000;

  private record Running(String tool, long began) {}

  private final CallService service;
  private final Map<ControlConnection, Running> running = new ConcurrentHashMap<>();
  private final AtomicLong served = new AtomicLong();
  private int admitted;
  private boolean stopping;

  public ServedCalls(CallService service) {
    this.service = service;
  }

  @Override
  public void handle(byte[] request, ControlConnection client) throws IOException {
    try {
      admit();
      try (CallService.Prepared call = service.prepare(CallRequest.parse(request))) {
        client.send(new ControlFrame(ControlFrame.Type.ACCEPTED, call.outputIfLost()));
        if (client.receive().type() == ControlFrame.Type.START) {
          run(call, client);
        }
      } finally {
        release();
      }
    } catch (DeclinedException e) {
      String reason = String.valueOf(e.getMessage());
      String start = reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS));
      client.send(new ControlFrame(ControlFrame.Type.DECLINED, start.getBytes(UTF_8)));
    }
  }

  private void run(CallService.Prepared call, ControlConnection client) throws IOException {
    ClientProcess process = new ClientProcess(client);
    ControlServer.execute(process::listen);
    served.incrementAndGet();
    running.put(client, new Running(call.tool(), System.nanoTime()));
    int status;
    try {
      status = call.run(process);
    } finally {
      running.remove(client);
    }
    process.exit(status);
  }

  private synchronized void admit() throws DeclinedException {
    if (stopping || admitted >= service.capacity()) {
      throw new DeclinedException(
          stopping ? "it is stopping" : "it is running " + admitted + " calls already");
    }
    admitted++;
  }

  private synchronized void release() {
    admitted--;
    notifyAll();
  }

  /** Returns how many calls have started. */
  public long served() {
    return served.get();
  }

  /** Adds the running calls to a host's status, as {@code ps} shows them. */
  public ObjectNode addTo(ObjectNode status) {
    ArrayNode calls = status.putArray("calls");
    for (Running call : running.values()) {
      calls
          .addObject()
          .put("name", call.tool())
          .put("tool", call.tool())
          .put("conversation", "default")
          .put("millis", Duration.ofNanos(System.nanoTime() - call.began()).toMillis());
    }
    return status;
  }

  /** Declines every further call, and waits for those that are running. */
  public synchronized void finish() throws InterruptedException {
    stopping = true;
    while (admitted > 0) {
      wait();
    }
  }
}
