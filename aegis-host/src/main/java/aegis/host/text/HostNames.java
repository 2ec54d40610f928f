package aegis.host.text;

import java.net.IDN;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Gives each host one spelling, so that a grant and a request can be compared as text. */
public final class HostNames {
  private static final int LONGEST_NAME = 253;
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");
  private static final Pattern IPV6 = Pattern.compile("[0-9a-f]*:[0-9a-f:.]+");
  private static final Pattern LABEL = Pattern.compile("[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?");

  /** A C resolver reads a name that ends so as an address, such as 0x7f.1 or 2130706433. */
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

  /** Returns the spelling of an ASCII name or a literal address, unless the text is neither. */
  public static Optional<String> canonical(String text) {
    if (text.length() > LONGEST_NAME + 1 || text.chars().anyMatch(c -> c > '~')) {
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
        name.length() <= LONGEST_NAME
            && Arrays.stream(labels).allMatch(label -> LABEL.matcher(label).matches())
            && !NUMBER.matcher(labels[labels.length - 1]).matches();
    return sound ? Optional.of(name) : Optional.empty();
  }

  /** Returns the address that a lower-case text spells, if any. It asks no name server. */
  public static Optional<InetAddress> literal(String host) {
    boolean bracketed = host.startsWith("[") && host.endsWith("]");
    String bare = bracketed ? host.substring(1, host.length() - 1) : host;
    try {
      if (IPV6.matcher(bare).matches()) {
        return Optional.of(InetAddress.getByName("[" + bare + "]"));
      }
      return IPV4.matcher(host).matches()
          ? Optional.of(InetAddress.getByName(host))
          : Optional.empty();
    } catch (UnknownHostException malformed) {
      return Optional.empty();
    }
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
