package aegis.e2e.faults;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** One call, with a token that no other has. */
record TestCall(TestTool tool, Mode mode, String token) {
  private static final Pattern TOKEN = Pattern.compile("call-\\d+-end");
  private static final AtomicLong SERIAL = new AtomicLong();

  /** What the tool is to do. {@code tool.c} describes each. */
  enum Mode {
    ECHO,
    FLOOD,
    BEAT;

    String argument() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static TestCall of(TestTool tool, Mode mode) {
    return new TestCall(tool, mode, "call-" + SERIAL.incrementAndGet() + "-end");
  }

  static boolean isSuccess(JsonNode reply) {
    return reply.has("result") && !reply.at("/result/isError").asBoolean();
  }

  /** Fails if the reply has another request's id, another call's token, or a wrong answer. */
  void checkReply(int id, JsonNode reply) {
    boolean hasOwnId = reply.path("id").asInt(-1) == id;
    boolean hasOnlyOwnToken =
        TOKEN.matcher(reply.toString()).results().allMatch(found -> found.group().equals(token));
    String text = reply.at("/result/content/0/text").asText();
    if (!hasOwnId || !hasOnlyOwnToken || (isSuccess(reply) && !text.equals(token + " " + token))) {
      throw new AssertionError("request " + id + ", " + this + ", got a wrong reply: " + reply);
    }
  }

  @Override
  public String toString() {
    return token + " (" + mode.argument() + " on " + tool + ")";
  }
}
