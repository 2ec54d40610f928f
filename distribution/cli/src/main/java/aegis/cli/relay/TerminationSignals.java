package aegis.cli.relay;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Map;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Catches the signals that ask a process to end. A shutdown hook cannot tell which signal arrived.
 *
 * <p>The JDK keeps {@code sun.misc.Signal} in {@code jdk.unsupported} for this use. It is reached
 * by reflection since javac warns about any direct use, and that warning cannot be suppressed.
 */
public final class TerminationSignals {
  /** How long to wait after a signal for the tool to end, and again for its output. */
  static final Duration GRACE_PERIOD = Duration.ofSeconds(2);

  private static final Map<String, Integer> NUMBERS = Map.of("HUP", 1, "INT", 2, "TERM", 15);

  private TerminationSignals() {}

  /** A signal that this process was started to ignore, as by {@code nohup}, stays ignored. */
  static void onTermination(IntConsumer listener) {
    NUMBERS.forEach((name, number) -> handle(name, () -> listener.accept(number)));
  }

  static void onResize(Runnable listener) {
    handle("WINCH", listener);
  }

  /** Lets these signals end this process again, once a relay has returned. */
  public static void exitOnTermination() {
    onTermination(number -> System.exit(128 + number));
  }

  private static void handle(String name, Runnable action) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      Object proxy =
          Proxy.newProxyInstance(
              TerminationSignals.class.getClassLoader(),
              new Class<?>[] {handler},
              (self, method, arguments) -> dispatch(action, method, arguments));
      signal
          .getMethod("handle", signal, handler)
          .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
    } catch (InvocationTargetException reservedByXrs) {
      // The signal then ends the JVM at once, and the sandbox dies with it.
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this Java cannot catch signals", e);
    }
  }

  private static @Nullable Object dispatch(Runnable action, Method method, Object[] arguments)
      throws ReflectiveOperationException {
    if (method.getDeclaringClass() == Object.class) {
      return method.invoke(action, arguments);
    }
    action.run();
    return null;
  }
}
