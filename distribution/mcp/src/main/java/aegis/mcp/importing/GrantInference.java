package aegis.mcp.importing;

import static java.util.Objects.requireNonNullElse;

import aegis.mcp.wire.UntrustedText;
import java.net.URL;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Infers the smallest grants that one server needs, from its command line and its variables. */
final class GrantInference {
  private static final Pattern SCRIPT = Pattern.compile(".*\\.([cm]?[jt]s|py|jar)");
  private static final Pattern URL =
      Pattern.compile("([a-z+]+)://(?:\\S*@)?([A-Za-z0-9.-]+)(?::(\\d{1,5}))?(?:[/?]\\S*)?$");
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{(?:env:)?(\\w+)}|\\$([A-Z_]+)");
  private static final Pattern SETTING =
      Pattern.compile("TZ|LANG|LC_\\w+|NODE_ENV|DEBUG|(\\w+_)?(LOG_?LEVEL|PORT|REGION)");
  private static final Map<String, String> PORTS =
      Map.of(
          "https",
          "443",
          "http",
          "80",
          "postgres",
          "5432",
          "postgresql",
          "5432",
          "redis",
          "6379",
          "mysql",
          "3306");

  private final LocalFiles localFiles;
  private final Collection<String> secrets;
  private final ProposedTool proposal = new ProposedTool();

  /** Redacts {@code secrets}, the values in the client's file that are known to be secret. */
  GrantInference(LocalFiles localFiles, Collection<String> secrets) {
    this.localFiles = localFiles;
    this.secrets = secrets;
  }

  ProposedTool proposal() {
    return proposal;
  }

  void command(List<String> given) {
    List<String> commandLine = withoutDownload(given);
    String program = commandLine.get(0);
    Optional<Path> file = localFiles.program(program);
    proposal.command.add(
        file.filter(any -> program.contains("/"))
            .map(Path::toString)
            .orElseGet(() -> redacted(program)));
    file.ifPresentOrElse(
        found -> localFiles.installation(found).forEach(path -> proposal.read.add(path.toString())),
        () ->
            proposal.notes.add("Its program was not found here. Install it, or correct the path."));
    for (int i = 1; i < commandLine.size(); i++) {
      proposal.command.add(argument(commandLine.get(i), commandLine.get(i - 1)));
    }
    if (proposal.command.stream().anyMatch(word -> word.contains(SecretDetector.PLACEHOLDER))) {
      proposal.notes.add(
          SecretDetector.PLACEHOLDER
              + " stands for what may be a secret. Pass it in a variable, or type it back in.");
    }
    if (proposal.command.stream().anyMatch(word -> word.contains("${"))) {
      proposal.notes.add("Aegis does not expand ${...} in arguments. Write the value.");
    }
  }

  private List<String> withoutDownload(List<String> commandLine) {
    String program = commandLine.get(0).substring(commandLine.get(0).lastIndexOf('/') + 1);
    if (program.equals("npx")) {
      List<String> rest =
          commandLine.stream().skip(1).dropWhile(word -> word.matches("-y|--yes|-q")).toList();
      Optional<Path> script =
          rest.stream()
              .limit(1)
              .filter(word -> word.matches("[@\\w][\\w@./-]*"))
              .findFirst()
              .flatMap(localFiles::npmScript);
      if (script.isPresent()) {
        proposal.notes.add(
            "This runs the copy that is installed now, so it needs no npx and no network.");
        return Stream.concat(Stream.of("node", script.get().toString()), rest.stream().skip(1))
            .toList();
      }
      grantRegistry("npx", "npm install -g", "registry.npmjs.org:443");
    } else if (program.equals("uvx")) {
      grantRegistry("uvx", "uv tool install", "pypi.org:443", "files.pythonhosted.org:443");
    }
    return commandLine;
  }

  private void grantRegistry(String program, String install, String... hosts) {
    proposal.network.addAll(List.of(hosts));
    proposal.notes.add(
        "%s downloads the server at each start. Better: %s it, name its program, and drop the registry."
            .formatted(program, install));
  }

  private String argument(String word, String before) {
    if (SecretDetector.isSecretOption(before)
        && !word.startsWith("--")
        && localFiles.existing(word).isEmpty()) {
      return SecretDetector.PLACEHOLDER;
    }
    int value = word.startsWith("--") ? word.indexOf('=') + 1 : 0;
    String name = word.substring(value);
    boolean script = SCRIPT.matcher(name).matches();
    Optional<Path> file =
        localFiles
            .existing(name)
            .filter(found -> name.matches("(?s)~|.*[/.].*") && !secrets.contains(name));
    if (file.isEmpty()) {
      String shown = redacted(word);
      endpoint(shown).ifPresent(this::grantNetwork);
      if (name.matches("(?s)(~|\\.\\.?)?/.*")) {
        proposal.notes.add(
            UntrustedText.quoted(shown) + " is not granted: it is absent, or cannot be.");
      }
      return shown;
    }
    if (script) {
      localFiles.installation(file.get()).forEach(path -> proposal.read.add(path.toString()));
    } else {
      grantRead(file.get());
    }
    return word.substring(0, value) + file.get();
  }

  private void grantRead(Path file) {
    proposal.read.add(file.toString());
    proposal.notes.add(
        "Paths are granted for reading. Move one to write: if the server must change it.");
    if (localFiles.home().startsWith(file)) {
      proposal.notes.add(file + " holds all of your home, keys included. Name a folder inside it.");
    }
  }

  private void grantNetwork(String endpoint) {
    if (endpoint.matches("(localhost|[\\d.]+):\\d+")) {
      suggestNetwork(endpoint);
    } else {
      proposal.network.add(endpoint);
    }
  }

  private void suggestNetwork(String endpoint) {
    proposal.notes.add("It may need network: [\"" + endpoint + "\"]");
  }

  private static Optional<String> endpoint(String word) {
    Matcher url = URL.matcher(word);
    if (!url.find() || url.group(2).contains(SecretDetector.PLACEHOLDER)) {
      return Optional.empty();
    }
    return Optional.ofNullable(url.group(3))
        .or(() -> Optional.ofNullable(PORTS.get(url.group(1))))
        .map(port -> url.group(2).toLowerCase(Locale.ROOT) + ":" + port);
  }

  private String redacted(String word) {
    return SecretDetector.redact(word, secrets);
  }

  /**
   * Copies a variable's value only if it is clearly harmless. Otherwise the config takes it from
   * the host's environment.
   */
  void variable(String name, String value, UnaryOperator<String> hostName) {
    Matcher reference = REFERENCE.matcher(value);
    boolean harmless = !SecretDetector.isSecretName(name) && redacted(value).equals(value);
    boolean isPath = value.matches("(~|\\.\\.?)?/[^:]*");
    if (reference.matches()) {
      proposal.fromHost.put(name, requireNonNullElse(reference.group(1), reference.group(2)));
    } else if (name.equals("MEMORY_FILE_PATH") && isPath && harmless) {
      Path file = localFiles.resolve(value);
      proposal.values.put(name, file.toString());
      Optional.ofNullable(file.getParent())
          .flatMap(folder -> localFiles.existing(folder.toString()))
          .filter(folder -> !localFiles.home().startsWith(folder))
          .ifPresentOrElse(
              folder -> proposal.write.add(folder.toString()),
              () ->
                  proposal.notes.add(
                      "Give " + name + " a folder of its own, and grant that to write:"));
    } else if (isPath && localFiles.existing(value).isPresent()) {
      proposal.values.put(name, localFiles.resolve(value).toString());
      grantRead(localFiles.resolve(value));
    } else if (value.isEmpty()
        || (harmless && (SETTING.matcher(name).matches() || value.matches("(?i)true|false|0|1")))) {
      proposal.values.put(name, value);
    } else {
      proposal.fromHost.put(name, hostName.apply(name));
      endpoint(SecretDetector.redact(value, List.of())).ifPresent(this::suggestNetwork);
    }
  }
}
