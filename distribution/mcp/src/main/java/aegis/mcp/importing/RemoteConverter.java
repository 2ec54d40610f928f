package aegis.mcp.importing;

import aegis.mcp.importing.EntryConverter.UnsupportedEntryException;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Converts a remote server's address and headers. */
final class RemoteConverter {
  private static final Pattern OWN_HEADER =
      Pattern.compile("(?i)accept|content-type|mcp-protocol-version");

  private RemoteConverter() {}

  static void convert(String address, ClientEntry entry, GrantInference inference)
      throws UnsupportedEntryException {
    ProposedTool proposal = inference.proposal();
    Matcher url =
        Pattern.compile(
                "(?i)(https?://)(?:\\S*@)?([a-z0-9.-]+(?::\\d{1,5})?|\\[[0-9a-f:]+](?::\\d{1,5})?)([/?]\\S*)?")
            .matcher(address.strip());
    if (!url.matches() || address.contains("{")) {
      throw new UnsupportedEntryException(
          "its url is not a plain HTTP address. Write it with url:");
    }
    String rest = Objects.toString(url.group(3), "");
    String shown =
        url.group(1) + url.group(2) + inference.redacted("://" + rest).substring("://".length());
    proposal.settings.put("url", shown);
    if (!shown.equals(address.strip())) {
      proposal.steps.add(
          "a part of its url may be a secret, and was not copied. Type it back in, or move it to"
              + " headers");
    }
    entry.table("headers", "http_headers").forEach((name, value) -> header(name, value, inference));
    entry.table("env_http_headers").forEach(proposal.fromHost::put);
    entry
        .text("bearer_token_env_var")
        .ifPresent(variable -> header("Authorization", "Bearer ${" + variable + "}", inference));
    if (proposal.fromHost.isEmpty()) {
      proposal.notes.add(
          "If the client logs in to it by OAuth: the gateway cannot. Give it a token under"
              + " headers:");
    }
  }

  private static void header(String name, String value, GrantInference inference) {
    ProposedTool proposal = inference.proposal();
    Optional<String> whole = GrantInference.referencedBy(value);
    if (OWN_HEADER.matcher(name).matches()) {
      proposal.notes.add("The gateway sets the header " + name + " itself.");
    } else if (whole.isPresent()) {
      proposal.fromHost.put(name, whole.get());
    } else if (inference.isPlainSetting(name.toUpperCase(Locale.ROOT).replace('-', '_'), value)) {
      proposal.values.put(name, value);
    } else {
      String variable = inference.hostName(inference.variableFor(name), value);
      proposal.fromHost.put(name, variable);
      if (value.matches("(?is)(bearer|basic|token) .*")) {
        proposal.steps.add(
            "%s must hold the whole header, starting with \"%s \""
                .formatted(variable, value.substring(0, value.indexOf(' '))));
      }
    }
  }
}
