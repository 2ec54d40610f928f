package aegis.host.config;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one entry of a tool's secrets. Its errors repeat no value, in case one is the secret. */
final class SecretReader {
  static final Set<String> KEYS =
      Set.of("from-env", "from-file", "hosts", "requests", "methods", "paths");
  private static final String EXAMPLE = "{from-env: API_TOKEN, hosts: [api.example.com]}";

  private SecretReader() {}

  /** An empty list could mean either no limit or no request. */
  private static List<Setting> rule(@Nullable Setting list) {
    if (list != null && list.items().isEmpty()) {
      throw list.wrong("is empty. List what is allowed, or remove the key to allow all");
    }
    return list == null ? List.of() : list.items();
  }

  static Secret read(String name, Setting given) {
    if (!(given.node() instanceof ConfigNode.Mapping)) {
      throw given.wrong("must say where its value is, and never hold it, as in " + EXAMPLE);
    }
    Map<String, Setting> keys = given.section(KEYS);
    Setting variable = keys.get("from-env");
    Setting file = keys.get("from-file");
    Secret secret;
    if (variable != null && file == null) {
      secret = Secret.fromEnv(name, variable.definiteText().strip());
    } else if (file != null && variable == null) {
      secret = Secret.fromFile(name, file.path());
    } else {
      throw given.wrong("needs either from-env or from-file, as in " + EXAMPLE);
    }
    Setting hosts = keys.get("hosts");
    for (Setting host : hosts == null ? List.<Setting>of() : hosts.items()) {
      secret = secret.withHost(host.text());
    }
    for (Setting method : rule(keys.get("methods"))) {
      secret = secret.withMethod(method.text());
    }
    for (Setting path : rule(keys.get("paths"))) {
      secret = secret.withPath(path.text());
    }
    Setting requests = keys.get("requests");
    return requests == null ? secret : secret.withRequests(Quantities.count(requests.text()));
  }
}
