package aegis.host.text;

import com.google.common.net.InetAddresses;
import java.net.IDN;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Gives each host name or address one canonical form, so that a grant and a request can be compared
 * as text.
 */
public final class HostNames {
  private static final int MAX_NAME_LENGTH = 253;
  private static final Pattern LABEL = Pattern.compile("[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?");

  /**
   * A C resolver reads a name whose last label is a number as an address, such as 0x7f.1 or
   * 2130706433.
   */
  private static final Pattern NUMBER = Pattern.compile("\\d+|0x[0-9a-f]*");

  public static final List<InetAddress> LOOPBACK =
      List.of(literal("127.0.0.1").orElseThrow(), literal("::1").orElseThrow());

  /** The canonical spellings of {@code localhost} and its two addresses. */
  public static final List<String> LOCALHOST = List.of("localhost", "127.0.0.1", "0:0:0:0:0:0:0:1");

  private HostNames() {}

  /** Tells whether a canonical host is {@code localhost}, or one of its two addresses. */
  public static boolean isLocalhost(String host) {
    return LOCALHOST.contains(host);
  }

  /**
   * Tells whether a canonical host means this machine, whatever a name server may say (RFC 6761).
   */
  public static boolean isLoopback(String host) {
    return host.equals("localhost")
        || host.endsWith(".localhost")
        || literal(host).filter(InetAddress::isLoopbackAddress).isPresent();
  }

  /** Returns the canonical form of an ASCII name or an IP address, or nothing for other text. */
  public static Optional<String> canonical(String text) {
    if (text.length() > MAX_NAME_LENGTH + 1 || text.chars().anyMatch(c -> c > '~')) {
      return Optional.empty();
    }
    String host = text.toLowerCase(Locale.ROOT);
    Optional<InetAddress> address = literal(host);
    if (address.isPresent()) {
      return address.map(InetAddress::getHostAddress);
    }
    String name = host.endsWith(".") ? host.substring(0, host.length() - 1) : host;
    String[] labels = name.split("\\.", -1);
    boolean sound =
        name.length() <= MAX_NAME_LENGTH
            && Arrays.stream(labels).allMatch(label -> LABEL.matcher(label).matches())
            && !NUMBER.matcher(labels[labels.length - 1]).matches();
    return sound ? Optional.of(name) : Optional.empty();
  }

  /** Parses an IP address, which may be in brackets. It makes no DNS lookup. */
  public static Optional<InetAddress> literal(String host) {
    // A zone, as in fe80::1%eth0, names an interface of this machine.
    if (host.chars().anyMatch(c -> c == '%' || c > '~')) {
      return Optional.empty();
    }
    if (InetAddresses.isUriInetAddress(host)) {
      return Optional.of(InetAddresses.forUriString(host));
    }
    return Optional.of(host).filter(InetAddresses::isInetAddress).map(InetAddresses::forString);
  }

  /** As {@link #canonical}, for what an operator wrote: it may be a wildcard, or not ASCII. */
  public static Optional<String> pattern(String text) {
    boolean wildcard = text.startsWith("*.");
    String host = wildcard ? text.substring(2) : text;
    try {
      host = host.chars().anyMatch(c -> c > '~') ? IDN.toASCII(host) : host;
    } catch (IllegalArgumentException notAName) {
      return Optional.empty();
    }
    return wildcard
        ? canonical(host).filter(name -> literal(name).isEmpty()).map(name -> "*." + name)
        : canonical(host);
  }
}
