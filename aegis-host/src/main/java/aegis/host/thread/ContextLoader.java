package aegis.host.thread;

/** Sets the thread's context class loader until it is closed. */
public final class ContextLoader implements AutoCloseable {
  private final ClassLoader previous = Thread.currentThread().getContextClassLoader();

  public ContextLoader(ClassLoader loader) {
    Thread.currentThread().setContextClassLoader(loader);
  }

  @Override
  public void close() {
    Thread.currentThread().setContextClassLoader(previous);
  }
}
