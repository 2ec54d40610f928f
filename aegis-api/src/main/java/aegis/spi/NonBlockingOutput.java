package aegis.spi;

/**
 * An output stream that can also take bytes without waiting. The host reads a tool's output by
 * {@link java.io.InputStream#transferTo}, with such a target. A rung that receives the output on a
 * thread of its own may offer it from there, and so save waking the host's.
 */
public interface NonBlockingOutput {
  /**
   * Copies all of the bytes or none. Call it only while {@code transferTo} runs, after every
   * earlier write to this target has returned.
   *
   * @return false if the bytes must be written in the usual way
   */
  boolean offer(byte[] bytes, int offset, int length);
}
