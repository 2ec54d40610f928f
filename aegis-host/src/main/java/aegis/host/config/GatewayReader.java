package aegis.host.config;

import aegis.host.text.HostNames;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the keys of a tool that make up its {@link GatewaySettings}. */
final class GatewayReader {
  private static final Set<String> REMOTE_KEYS =
      Set.of(
          "url",
          "headers",
          "description",
          "prefix",
          "allow",
          "only",
          "deny",
          "approve",
          "limits",
          "secrecy",
          "taints",
          "cleared",
          "refuse-taints");

  private static final Pattern OWN_HEADER =
      Pattern.compile(
          "(?i)host|connection|upgrade|expect|te|accept|accept-encoding|content-(length|type)|transfer-encoding"
              + "|mcp-(session-id|protocol-version|method|name|param-.*)");

  private static final Set<String> BOOLEANS = Set.of("true", "yes", "on", "false", "no", "off");

  private GatewayReader() {}

  /** Refuses keys that do not go together. */
  static void check(Map<String, Setting> settings) {
    boolean isRemote = settings.containsKey("url");
    Setting workspace = settings.get("workspace");
    boolean hasSeveral =
        isRemote || settings.containsKey("mcp") || (workspace != null && workspace.isTrue());
    settings.forEach(
        (key, value) -> {
          if (isRemote && !REMOTE_KEYS.contains(key)) {
            throw value.wrong(
                "does not go with url, since a remote server runs in no sandbox. Remove one of"
                    + " them");
          }
          if (!isRemote && key.equals("headers")) {
            throw value.wrong("are for a remote server. Add its url, or remove them");
          }
          if (!hasSeveral && (key.equals("only") || key.equals("deny"))) {
            throw value.wrong("chooses among the tools of a server or a workspace. Remove it");
          }
          if (!hasSeveral && key.equals("approve") && !isBoolean(value)) {
            throw value.wrong("must be true or false for a command");
          }
        });
  }

  static boolean isBoolean(Setting value) {
    return value.node() instanceof ConfigNode.Scalar scalar
        && BOOLEANS.contains(Setting.folded(scalar.text()));
  }

  /** No error repeats the address, since it may hold a key. */
  static void url(Tool.Builder tool, Setting value) {
    URI url;
    try {
      url = new URI(value.definiteText().strip());
    } catch (URISyntaxException e) {
      throw notAnAddress(value);
    }
    String scheme = String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT);
    if (url.getHost() == null
        || !Set.of("http", "https").contains(scheme)
        || url.getFragment() != null) {
      throw notAnAddress(value);
    }
    if (url.getUserInfo() != null) {
      throw value.wrong("holds a login. Move it to headers: {Authorization: {from-env: NAME}}");
    }
    int port = url.getPort() >= 0 ? url.getPort() : scheme.equals("https") ? 443 : 80;
    value.apply(() -> tool.network(url.getHost() + ":" + port));
    tool.mcp().command(url.toString()).rung(GatewaySettings.REMOTE_RUNG).warm(0).gateway().url =
        url;
  }

  private static ConfigLineException notAnAddress(Setting value) {
    return value.wrong("is not an HTTP address. Write one such as https://mcp.example.com/mcp");
  }

  static void checkHeaders(Setting headers) {
    if (headers.node() instanceof ConfigNode.Sequence) {
      throw headers.wrong("must be a mapping, as in headers: {Authorization: {from-env: NAME}}");
    }
    headers
        .entries(name -> name.toLowerCase(Locale.ROOT))
        .forEach(
            (name, value) -> {
              if (!name.matches("[\\w!#$%&'*+.^`|~-]+")) {
                throw value.wrong("cannot be a header's name. Use letters, digits and -");
              }
              if (OWN_HEADER.matcher(name).matches()) {
                throw value.wrong("is set by the gateway itself. Remove it");
              }
            });
  }

  /**
   * Completes a remote server. Its command is its address, then the headers that hold credentials.
   */
  static Tool remote(Tool.Builder builder, Tool tool, Setting own) {
    URI url = tool.gateway().url().orElseThrow();
    if (url.getScheme().equalsIgnoreCase("http")
        && !tool.hostVariables().isEmpty()
        && !HostNames.isLoopback(tool.network().get(0).host())) {
      throw own.wrong("would send a from-env header unencrypted. Give it an https:// url");
    }
    return builder
        .command(
            Stream.concat(Stream.of(url.toString()), tool.hostVariables().keySet().stream())
                .toList())
        .build();
  }
}
