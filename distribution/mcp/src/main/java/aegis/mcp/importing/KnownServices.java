package aegis.mcp.importing;

import java.util.Map;
import java.util.Optional;

/** The hosts of well-known services that take their token in a header, by the token's variable. */
final class KnownServices {
  private static final Map<String, String> HOSTS =
      Map.ofEntries(
          Map.entry("GITHUB", "api.github.com"),
          Map.entry("GH", "api.github.com"),
          Map.entry("GITLAB", "gitlab.com"),
          Map.entry("SLACK", "slack.com"),
          Map.entry("BRAVE", "api.search.brave.com"),
          Map.entry("OPENAI", "api.openai.com"),
          Map.entry("ANTHROPIC", "api.anthropic.com"),
          Map.entry("NOTION", "api.notion.com"),
          Map.entry("LINEAR", "api.linear.app"),
          Map.entry("STRIPE", "api.stripe.com"),
          Map.entry("FIGMA", "api.figma.com"),
          Map.entry("SENTRY", "sentry.io"),
          Map.entry("EXA", "api.exa.ai"),
          Map.entry("FIRECRAWL", "api.firecrawl.dev"),
          Map.entry("PERPLEXITY", "api.perplexity.ai"),
          Map.entry("AIRTABLE", "api.airtable.com"));

  private KnownServices() {}

  /** Tells whether a variable's name is that of a bearer token or an API key. */
  static boolean isToken(String variable) {
    return variable.matches("(?!AWS_)([A-Z]\\w*_)?(TOKEN|API_?KEY|PAT)");
  }

  /** Returns the first word of a variable's name. */
  static String serviceOf(String variable) {
    return variable.split("_", 2)[0];
  }

  static Optional<String> endpointFor(String variable) {
    return Optional.ofNullable(HOSTS.get(serviceOf(variable))).map(host -> host + ":443");
  }
}
