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

/** Works out the least that one server needs, from its command line and its variables. */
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

  private final LocalFiles machine;
  private final Collection<String> secrets;
  private final ProposedTool proposal = new ProposedTool();

  /** Takes the values that the file is known to keep secret. */
  GrantInference(LocalFiles machine, Collection<String> secrets) {
    this.machine = machine;
    this.secrets = secrets;
  }

  ProposedTool proposal() {
    return proposal;
  }

  void command(List<String> given) {
    List<String> words = withoutDownload(given);
    String program = words.get(0);
    Optional<Path> file = machine.program(program);
    proposal.command.add(
        file.filter(any -> program.contains("/"))
            .map(Path::toString)
            .orElseGet(() -> redacted(program)));
    file.ifPresentOrElse(
        found -> machine.installation(found).forEach(path -> proposal.read.add(path.toString())),
        () ->
            proposal.notes.add("Its program was not found here. Install it, or correct the path."));
    for (int i = 1; i < words.size(); i++) {
      proposal.command.add(argument(words.get(i), words.get(i - 1)));
    }
    if (proposal.command.stream().anyMatch(word -> word.contains(SecretDetector.MARK))) {
      proposal.notes.add(
          SecretDetector.MARK
              + " stands for what may be a secret. Pass it in a variable, or type it back in.");
    }
    if (proposal.command.stream().anyMatch(word -> word.contains("${"))) {
      proposal.notes.add("Aegis does not expand ${...} in arguments. Write the value.");
    }
  }

  private List<String> withoutDownload(List<String> words) {
    String program = words.get(0).substring(words.get(0).lastIndexOf('/') + 1);
    if (program.equals("npx")) {
      List<String> rest =
          words.stream().skip(1).dropWhile(word -> word.matches("-y|--yes|-q")).toList();
      Optional<Path> script =
          rest.stream()
              .limit(1)
              .filter(word -> word.matches("[@\\w][\\w@./-]*"))
              .findFirst()
              .flatMap(machine::npmScript);
      if (script.isPresent()) {
        proposal.notes.add(
            "This runs the copy that is installed now, so it needs no npx and no network.");
        return Stream.concat(Stream.of("node", script.get().toString()), rest.stream().skip(1))
            .toList();
      }
      downloads("npx", "npm install -g", "registry.npmjs.org:443");
    } else if (program.equals("uvx")) {
      downloads("uvx", "uv tool install", "pypi.org:443", "files.pythonhosted.org:443");
    }
    return words;
  }

  private void downloads(String program, String install, String... hosts) {
    proposal.network.addAll(List.of(hosts));
    proposal.notes.add(
        "%s downloads the server at each start. Better: %s it, name its program, and drop the registry."
            .formatted(program, install));
  }

  private String argument(String word, String before) {
    if (SecretDetector.announcesSecret(before)
        && !word.startsWith("--")
        && machine.existing(word).isEmpty()) {
      return SecretDetector.MARK;
    }
    int value = word.startsWith("--") ? word.indexOf('=') + 1 : 0;
    String name = word.substring(value);
    boolean script = SCRIPT.matcher(name).matches();
    Optional<Path> file =
        machine
            .existing(name)
            .filter(found -> name.matches("(?s)~|.*[/.].*") && !secrets.contains(name));
    if (file.isEmpty()) {
      String shown = redacted(word);
      endpoint(shown).ifPresent(this::dials);
      if (name.matches("(?s)(~|\\.\\.?)?/.*")) {
        proposal.notes.add(
            UntrustedText.quoted(shown) + " is not granted: it is absent, or cannot be.");
      }
      return shown;
    }
    if (script) {
      machine.installation(file.get()).forEach(path -> proposal.read.add(path.toString()));
    } else {
      reads(file.get());
    }
    return word.substring(0, value) + file.get();
  }

  private void reads(Path file) {
    proposal.read.add(file.toString());
    proposal.notes.add(
        "Paths are granted for reading. Move one to write: if the server must change it.");
    if (machine.home().startsWith(file)) {
      proposal.notes.add(file + " holds all of your home, keys included. Name a folder inside it.");
    }
  }

  private void dials(String endpoint) {
    if (endpoint.matches("(localhost|[\\d.]+):\\d+")) {
      mayDial(endpoint);
    } else {
      proposal.network.add(endpoint);
    }
  }

  private void mayDial(String endpoint) {
    proposal.notes.add("It may need network: [\"" + endpoint + "\"]");
  }

  private static Optional<String> endpoint(String word) {
    Matcher url = URL.matcher(word);
    if (!url.find() || url.group(2).contains(SecretDetector.MARK)) {
      return Optional.empty();
    }
    return Optional.ofNullable(url.group(3))
        .or(() -> Optional.ofNullable(PORTS.get(url.group(1))))
        .map(port -> url.group(2).toLowerCase(Locale.ROOT) + ":" + port);
  }

  private String redacted(String word) {
    return SecretDetector.redact(word, secrets);
  }

  /** Copies a value only if it is plainly harmless. Otherwise Aegis is to find it in a variable. */
  void variable(String name, String value, UnaryOperator<String> hostName) {
    Matcher reference = REFERENCE.matcher(value);
    boolean harmless = !SecretDetector.isSecretName(name) && redacted(value).equals(value);
    boolean isPath = value.matches("(~|\\.\\.?)?/[^:]*");
    if (reference.matches()) {
      proposal.fromHost.put(name, requireNonNullElse(reference.group(1), reference.group(2)));
    } else if (name.equals("MEMORY_FILE_PATH") && isPath && harmless) {
      Path file = machine.resolve(value);
      proposal.values.put(name, file.toString());
      Optional.ofNullable(file.getParent())
          .flatMap(folder -> machine.existing(folder.toString()))
          .filter(folder -> !machine.home().startsWith(folder))
          .ifPresentOrElse(
              folder -> proposal.write.add(folder.toString()),
              () ->
                  proposal.notes.add(
                      "Give " + name + " a folder of its own, and grant that to write:"));
    } else if (isPath && machine.existing(value).isPresent()) {
      proposal.values.put(name, machine.resolve(value).toString());
      reads(machine.resolve(value));
    } else if (value.isEmpty()
        || (harmless && (SETTING.matcher(name).matches() || value.matches("(?i)true|false|0|1")))) {
      proposal.values.put(name, value);
    } else {
      proposal.fromHost.put(name, hostName.apply(name));
      endpoint(SecretDetector.redact(value, List.of())).ifPresent(this::mayDial);
    }
  }
}
