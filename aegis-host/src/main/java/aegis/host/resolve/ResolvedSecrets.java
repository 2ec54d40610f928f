package aegis.host.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.config.ConfigException;
import aegis.host.config.Secret;
import aegis.host.config.Tool;
import aegis.host.environment.SystemAccess;
import aegis.host.network.Credential;
import aegis.host.thread.ContextLoader;
import aegis.spi.secrets.SecretInterceptor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** A tool's secrets with their values, and the interceptor that applies them. */
public record ResolvedSecrets(List<Credential> credentials, SecretInterceptor interceptor) {
  private static final int MAX_LENGTH = 8192;
  private static final int MIN_LENGTH = 4;

  /** Reads each value now, once. The plugin is linked only for a tool that has secrets. */
  static Optional<ResolvedSecrets> open(
      Tool tool,
      FileView view,
      SystemAccess system,
      Supplier<Optional<SecretInterceptor>> interceptors) {
    if (tool.secrets().isEmpty()) {
      return Optional.empty();
    }
    List<Credential> credentials = new ArrayList<>();
    for (Secret secret : tool.secrets()) {
      Function<String, ConfigException> wrong =
          text ->
              ToolErrors.about(
                  tool, "secrets." + secret.name(), "secrets: " + secret.name() + ": " + text);
      for (String host : secret.hosts()) {
        Credential alone = new Credential(Secret.fromEnv("_", "_").withHost(host), "");
        if (tool.network().stream().noneMatch(alone::meets)) {
          String endpoint = host.matches(".*:\\d+") ? host : host + ":443";
          throw wrong.apply(
              "no grant leads to %s. Add \"%s\" to the tool's network list"
                  .formatted(host, endpoint));
        }
      }
      String value =
          secret.file().isPresent()
              ? fromFile(tool.directory().resolve(secret.file().get()), view, wrong)
              : fromVariable(secret.variable().orElseThrow(), tool, system, wrong);
      credentials.add(new Credential(secret, checked(value.strip(), wrong)));
    }
    return Optional.of(
        new ResolvedSecrets(
            List.copyOf(credentials), interceptor(tool, system, interceptors.get())));
  }

  private static String fromVariable(
      String name, Tool tool, SystemAccess system, Function<String, ConfigException> wrong) {
    if (tool.hostVariables().containsValue(name)) {
      throw wrong.apply("env hands the tool " + name + " itself. Remove it from env");
    }
    return system
        .variable(name)
        .orElseThrow(() -> wrong.apply(name + " is not set. Set it where Aegis starts"));
  }

  private static String fromFile(
      Path file, FileView view, Function<String, ConfigException> wrong) {
    ResolvedPath resolvedPath =
        ResolvedPath.ifAny(file)
            .filter(found -> found.attributes().isRegularFile())
            .orElseThrow(
                () ->
                    wrong.apply(
                        file
                            + " is no file that this user can reach. Create it, or correct the"
                            + " path"));
    if (view.shows(resolvedPath.real()) || view.changeableLink(resolvedPath).isPresent()) {
      throw wrong.apply("the tool could read or redirect " + file + ". Move it out of the grants");
    }
    try (InputStream in = Files.newInputStream(resolvedPath.real())) {
      return new String(in.readNBytes(2 * MAX_LENGTH), UTF_8).replaceFirst("^\uFEFF", "");
    } catch (IOException e) {
      throw wrong.apply(file + " cannot be read. Check its mode");
    }
  }

  private static String checked(String value, Function<String, ConfigException> wrong) {
    if (value.length() < MIN_LENGTH || value.length() > MAX_LENGTH) {
      throw wrong.apply(
          "its value has %d characters. Give one of %d to %d"
              .formatted(value.length(), MIN_LENGTH, MAX_LENGTH));
    }
    if (value.chars().anyMatch(c -> c < ' ' || c > '~')) {
      throw wrong.apply(
          "its value cannot stand in an HTTP header. Give one line of ASCII, saved as UTF-8");
    }
    return value;
  }

  private static SecretInterceptor interceptor(
      Tool tool, SystemAccess system, Optional<SecretInterceptor> found) {
    SecretInterceptor interceptor =
        found.orElseThrow(
            () ->
                ToolErrors.about(
                    tool,
                    "secrets",
                    "secrets need the plugin dev.aegis:aegis-secrets, which is missing. Add it"
                        + " to the application, or put its jar in the plugin folder"));
    Optional<String> authorities = system.variable("SSL_CERT_FILE");
    try (ContextLoader context = new ContextLoader(interceptor.getClass().getClassLoader())) {
      return authorities.isEmpty() ? interceptor : interceptor.trusting(Path.of(authorities.get()));
    } catch (IOException e) {
      throw ToolErrors.about(
          tool,
          "secrets",
          "SSL_CERT_FILE names no readable file of certificates (" + e + "). Correct or unset it");
    }
  }
}
