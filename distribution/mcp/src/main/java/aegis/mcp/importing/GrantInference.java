package aegis.mcp.importing;

import static java.util.Objects.requireNonNullElse;

import aegis.mcp.wire.UntrustedText;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Infers the smallest grants that one server needs, from its command line and its variables. */
final class GrantInference {
  private static final Pattern SCRIPT = Pattern.compile(".*\\.([cm]?[jt]s|py|jar)");
  private static final Pattern URL =
      Pattern.compile("([a-z+]+)://(?:\\S*@)?([A-Za-z0-9.-]+)(?::(\\d{1,5}))?(?:[/?]\\S*)?$");
  private static final Pattern REFERENCE =
      Pattern.compile("(?:\\$\\{(?:env:)?|\\{env:)([A-Za-z_]\\w*)}|\\$([A-Z_]+)");
  private static final Pattern SETTING =
      Pattern.compile(
          "TZ|LANG|LC_\\w+|DEBUG|PYTHON\\w+|(\\w+_)?(LOG_?LEVEL|LEVEL|PORT|REGION|ENV|ENVIRONMENT|MODE|FORMAT|TYPE|LANGUAGE|LOCALE"
              + "|TIMEZONE|THEME|MODEL|PROVIDER|TRANSPORT|TIMEOUT|VERSION|ENCODING|TEMPLATES?|TOOLSETS|FEATURES|HOST|URL|ENDPOINT)");

  /** A value that is too short or too regular to be a secret. */
  private static final Pattern PLAIN_VALUE =
      Pattern.compile(
          "(?i)|true|false|enabled|disabled|[a-z]{1,5}|[a-z]{2}[-_][a-z]{2}|\\d{1,6}(\\.\\d{1,3})?(ms|s|m|h)?");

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

  private final String server;
  private final Map<String, String> hostValues;

  /** The endpoint of each HTTPS address among the variables, by its variable. */
  private final Map<String, String> addresses = new LinkedHashMap<>();

  /** Where the server's relative paths start. Its own arguments may change that. */
  private LocalFiles localFiles;

  private final Collection<String> secrets;
  private final ProposedTool proposal = new ProposedTool();
  private final Set<String> registries = new HashSet<>();

  /**
   * Starts with no grant.
   *
   * @param secrets the values in the client's file that are known to be secret
   * @param hostValues the value that each variable of the host is meant to hold, for all servers
   */
  GrantInference(
      String server,
      LocalFiles localFiles,
      Collection<String> secrets,
      Map<String, String> hostValues) {
    this.server = server;
    this.hostValues = hostValues;
    this.localFiles = localFiles;
    this.secrets = secrets;
  }

  ProposedTool proposal() {
    return proposal;
  }

  /** Starts the server in a folder, which it may then read, unless that holds the user's home. */
  void workIn(Path folder) {
    if (localFiles.existing(folder.toString()).isEmpty()) {
      proposal.steps.add(
          "its cwd, "
              + UntrustedText.quoted(redacted(folder.toString()))
              + ", is not here, or cannot be granted. Add cwd: and read:");
      return;
    }
    proposal.settings.put("cwd", folder.toString());
    if (!localFiles.home().startsWith(folder)) {
      grantRead(folder);
    }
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
    noteRedactions();
  }

  void noteRedactions() {
    List<String> words = Stream.concat(proposal.command.stream(), proposal.args.stream()).toList();
    if (words.stream().anyMatch(word -> word.contains(SecretDetector.PLACEHOLDER))) {
      proposal.steps.add(
          SecretDetector.PLACEHOLDER
              + " stands for what may be a secret. Pass it in a variable, or type it back in");
    }
    if (words.stream().anyMatch(word -> word.contains("${") || word.contains("{env:"))) {
      proposal.notes.add("Aegis does not expand ${...} in arguments. Write the value.");
    }
  }

  private List<String> withoutDownload(List<String> commandLine) {
    String program = commandLine.get(0).substring(commandLine.get(0).lastIndexOf('/') + 1);
    if (program.equals("npx")) {
      List<String> rest =
          commandLine.stream().skip(1).dropWhile(word -> word.matches("-y|--yes|-q")).toList();
      // With --package, the word after the package names one of its programs.
      List<String> named = rest.isEmpty() ? List.of() : List.of(rest.get(0).split("=", 2));
      boolean namesPackage = !named.isEmpty() && named.get(0).matches("-p|--package");
      List<String> words =
          namesPackage
              ? Stream.concat(named.stream().skip(1), rest.stream().skip(1))
                  .filter(word -> !word.matches("-y|--yes"))
                  .toList()
              : rest;
      int used = namesPackage ? 2 : 1;
      Optional<Path> script =
          words.size() >= used && words.get(0).matches("[@\\w][\\w@./-]*")
              ? localFiles.npmScript(words.get(0), namesPackage ? words.get(1) : "")
              : Optional.empty();
      if (script.isPresent()) {
        proposal.notes.add(
            "This runs the copy that is installed now, so it needs no npx and no network.");
        return Stream.concat(Stream.of("node", script.get().toString()), words.stream().skip(used))
            .toList();
      }
      grantRegistry("npx", "npm install -g", "registry.npmjs.org:443");
    } else if (program.equals("uvx")) {
      grantRegistry("uvx", "uv tool install", "pypi.org:443", "files.pythonhosted.org:443");
    } else if (program.equals("uv") && commandLine.contains("run")) {
      return inUvProject(commandLine);
    }
    return commandLine;
  }

  /** Grants the project that {@code uv run} would find, and keeps uv from changing it. */
  private List<String> inUvProject(List<String> commandLine) {
    List<String> words = new ArrayList<>(commandLine);
    takeOption(words, "--directory")
        .ifPresent(folder -> localFiles = localFiles.in(localFiles.resolve(folder)));
    Path start =
        takeOption(new ArrayList<>(words), "--project")
            .map(localFiles::resolve)
            .orElse(localFiles.here());
    Optional<Path> project = localFiles.pythonProject(start);
    workIn(localFiles.here());
    project.ifPresent(this::grantRead);
    Optional<Path> python =
        project.flatMap(folder -> localFiles.existing(folder + "/.venv/bin/python"));
    if (python.isEmpty() || words.stream().anyMatch(word -> word.matches("--with(=.*)?"))) {
      grantRegistry("uv", "uv sync or uv add", "pypi.org:443", "files.pythonhosted.org:443");
      // The project is only read, so the environment is made in the tool's private folder.
      if (python.isEmpty()) {
        proposal.values.put("UV_PROJECT_ENVIRONMENT", "/tmp/venv");
      }
    }
    python.ifPresent(
        found ->
            localFiles.installation(found).forEach(path -> proposal.read.add(path.toString())));
    if (python.isPresent() && !words.contains("--no-sync")) {
      words.add(words.indexOf("run") + 1, "--no-sync");
      proposal.notes.add(
          "It runs what is installed now. After a change to its project, run: uv sync");
    }
    if (words.stream().anyMatch(word -> word.startsWith("--env-file"))) {
      proposal.notes.add(
          "It reads its env file itself. To keep a token from it, move that to secrets:");
    }
    return words;
  }

  /** Removes an option and its value, and returns the value. */
  private static Optional<String> takeOption(List<String> words, String option) {
    for (int i = 1; i < words.size(); i++) {
      if (words.get(i).startsWith(option + "=")) {
        return Optional.of(words.remove(i).substring(option.length() + 1));
      }
      if (words.get(i).equals(option) && i + 1 < words.size()) {
        words.remove(i);
        return Optional.of(words.remove(i));
      }
    }
    return Optional.empty();
  }

  /** Returns an argument with any secret replaced, and grants nothing but the host of a URL. */
  String withoutSecret(String word, String before) {
    String shown =
        SecretDetector.isSecretOption(before) && !word.startsWith("--")
            ? SecretDetector.PLACEHOLDER
            : redacted(word);
    endpoint(shown).ifPresent(this::grantNetwork);
    return shown;
  }

  private void grantRegistry(String program, String install, String... hosts) {
    proposal.network.addAll(List.of(hosts));
    registries.addAll(List.of(hosts));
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
    boolean script = SCRIPT.matcher(name).matches() || name.contains("/node_modules/");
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

  String redacted(String word) {
    return SecretDetector.redact(word, secrets);
  }

  /**
   * Copies a variable's value only if it is clearly harmless. Otherwise the config takes it from
   * the host's environment.
   */
  void variable(String name, String value) {
    Optional<String> reference = referencedBy(value);
    if (value.startsWith("https://")) {
      endpoint(SecretDetector.redact(value, List.of()))
          .ifPresent(endpoint -> addresses.put(name, endpoint));
    }
    boolean harmless = !SecretDetector.isSecretName(name) && redacted(value).equals(value);
    boolean isPath = value.matches("(~|\\.\\.?)?/[^:]*");
    if (reference.isPresent()) {
      proposal.fromHost.put(name, reference.get());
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
    } else if (isPlainSetting(name, value)) {
      proposal.values.put(name, value);
      endpoint(value).ifPresent(this::grantNetwork);
    } else {
      proposal.fromHost.put(name, hostName(name, value));
      endpoint(SecretDetector.redact(value, List.of())).ifPresent(this::suggestNetwork);
    }
  }

  /** Returns the variable that a value stands for, if it is nothing but a reference. */
  static Optional<String> referencedBy(String value) {
    Matcher reference = REFERENCE.matcher(value);
    return reference.matches()
        ? Optional.of(requireNonNullElse(reference.group(1), reference.group(2)))
        : Optional.empty();
  }

  boolean isPlainSetting(String name, String value) {
    return value.matches("(?i)|true|false")
        || (!SecretDetector.isSecretName(name)
            && redacted(value).equals(value)
            && !value.contains("{")
            && (SETTING.matcher(name).matches() || PLAIN_VALUE.matcher(value).matches()));
  }

  /** Returns the name of a variable that is this server's own. */
  String variableFor(String name) {
    return (server + "_" + name).toUpperCase(Locale.ROOT).replaceAll("\\W", "_");
  }

  /**
   * Returns a name for a host variable. It gets a prefix if another server needs a different value
   * under that name.
   */
  String hostName(String variable, String value) {
    String name = variable;
    while (!hostValues.computeIfAbsent(name, any -> value).equals(value)) {
      name = variableFor(name);
    }
    return name;
  }

  /** Makes a secret of each token whose host is known, so that the server never holds it. */
  void proposeSecrets() {
    Set<String> named = new HashSet<>(proposal.network);
    named.removeAll(registries);
    named.removeIf(endpoint -> !endpoint.endsWith(":443") && !addresses.containsValue(endpoint));
    for (Map.Entry<String, String> copied : List.copyOf(proposal.fromHost.entrySet())) {
      String name = copied.getKey();
      String source = copied.getValue();
      if (!KnownServices.isToken(name) || !source.matches("[A-Za-z_]\\w*")) {
        continue;
      }
      addresses.entrySet().stream()
          .filter(
              address ->
                  KnownServices.serviceOf(address.getKey()).equals(KnownServices.serviceOf(name)))
          .map(Map.Entry::getValue)
          .findFirst()
          .or(() -> KnownServices.endpointFor(name))
          .or(() -> named.stream().findFirst().filter(any -> named.size() == 1))
          .ifPresent(
              endpoint -> {
                proposal.fromHost.remove(name);
                proposal.secrets.put(name, new ProposedTool.Secret(source, endpoint));
                proposal.network.add(endpoint);
                proposal.notes.add(
                    "It gets a placeholder for each secret. That works if it sends the token in a"
                        + " header; if not, move it to env:");
              });
    }
  }
}
