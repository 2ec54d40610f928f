package aegis.host.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.text.Suggestions;
import aegis.spi.Endpoint;
import aegis.spi.Feature;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A command, and all the authority that it is to have. Immutable. Nothing is checked against the
 * machine until a host grants the tool.
 */
public final class Tool {
  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.+-]{0,127}");
  private static final Pattern PARAMETER = Pattern.compile("[A-Za-z_][A-Za-z0-9_-]*");
  private static final Pattern TAG = Pattern.compile("[^\\s,\\p{Cntrl}]+");

  private static final int MAX_WARM = 1024;
  private static final Set<String> CLIENT_REQUESTS = Set.of("sampling", "elicitation", "roots");

  private final String name;
  private final String description;
  private final Map<String, List<String>> commands;
  private final boolean mcp;
  private final String prefix;
  private final Set<String> allowed;
  private final List<Endpoint> network;
  private final List<Secret> secrets;
  private final OptionalInt warm;
  private final Set<String> cleared;
  private final Set<String> refusedTaints;
  private final List<String> rungs;
  private final List<Feature> required;
  private final Map<String, Map<String, String>> options = new LinkedHashMap<>();
  private final @Nullable String image;
  private final List<String> args;
  private final Path directory;
  private final List<Path> readable;
  private final List<Path> writable;
  private final List<Path> hidden;
  private final @Nullable Path home;
  private final Path cwd;
  private final boolean allowsTrace;
  private final boolean reportsAccess;
  private final WorkspaceSettings workspace;
  private final GatewaySettings gateway;
  private final Map<String, String> variables;
  private final Map<String, String> hostVariables;
  private final Map<String, String> parameters;
  private final Limits limits;
  private final Label label;
  private final @Nullable Path source;
  private final Map<String, Integer> lines;

  private Tool(Builder builder) {
    name = builder.name;
    description = builder.description;
    commands =
        builder.commands.isEmpty()
            ? Map.of(
                CpuArchitectures.ANY, builder.workspace.isWorkspace ? List.of("sh") : List.of())
            : Collections.unmodifiableMap(new LinkedHashMap<>(builder.commands));
    mcp = builder.mcp;
    prefix = Objects.requireNonNullElse(builder.prefix, name + "__");
    allowed = Collections.unmodifiableSet(new TreeSet<>(builder.allowed));
    network = List.copyOf(builder.network);
    secrets = List.copyOf(builder.secrets.values());
    warm = builder.warm;
    cleared = Collections.unmodifiableSet(new TreeSet<>(builder.cleared));
    refusedTaints = Collections.unmodifiableSet(new TreeSet<>(builder.refusedTaints));
    rungs = builder.rungs;
    required = Feature.all().stream().filter(builder.required::contains).toList();
    builder.options.forEach((rung, values) -> options.put(rung, frozen(values)));
    image = builder.image;
    args = builder.args;
    directory = builder.directory;
    readable = builder.readable.stream().map(directory::resolve).toList();
    writable = builder.writable.stream().map(directory::resolve).toList();
    hidden = builder.hidden.stream().map(directory::resolve).toList();
    home = builder.home == null ? null : directory.resolve(builder.home);
    cwd = builder.cwd == null ? directory : directory.resolve(builder.cwd);
    allowsTrace = builder.allowsTrace;
    reportsAccess = builder.reportsAccess;
    workspace = new WorkspaceSettings(builder.workspace, directory);
    gateway = new GatewaySettings(builder.gateway);
    variables = frozen(builder.variables);
    hostVariables = frozen(builder.hostVariables);
    parameters = frozen(builder.parameters);
    limits = builder.limits;
    label = Label.of(builder.secrecy, builder.taints);
    source = builder.source;
    lines = Map.copyOf(builder.lines);
  }

  private static Map<String, String> frozen(Map<String, String> map) {
    return Collections.unmodifiableMap(new LinkedHashMap<>(map));
  }

  /**
   * Starts a tool with no authority, on the {@code process} rung, working in the current folder.
   *
   * @throws ConfigException unless the name is letters, digits and {@code _.+-}
   */
  public static Builder builder(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new ConfigException(
          "\"" + name + "\" cannot be a tool's name. Use up to 128 letters, digits and _.+-");
    }
    return new Builder(name);
  }

  /** Returns the tool's name. */
  public String name() {
    return name;
  }

  /** Returns what the tool is for, or an empty string. */
  public String description() {
    return description;
  }

  /**
   * Returns the program and its arguments, with a {@code {name}} for each parameter. Of commands
   * for several machines, this is the host's, or else the first. It is empty if the tool runs its
   * image's own command.
   */
  public List<String> command() {
    return commandFor(CpuArchitectures.ofHost()).orElse(commands.values().iterator().next());
  }

  /** Returns the command for a kind of machine, such as {@code aarch64}, if the tool has one. */
  public Optional<List<String>> commandFor(String machine) {
    return Optional.ofNullable(
        commands.getOrDefault(
            CpuArchitectures.folded(machine), commands.get(CpuArchitectures.ANY)));
  }

  /** Tells whether the command is a long-lived MCP server on stdio. */
  public boolean isMcp() {
    return mcp;
  }

  /**
   * Returns what comes before the names of an MCP server's tools: by default, its own and {@code
   * __}.
   */
  public String prefix() {
    return prefix;
  }

  /**
   * Returns what an MCP server may ask of the client: {@code sampling}, {@code elicitation}, {@code
   * roots}.
   */
  public Set<String> allowed() {
    return allowed;
  }

  /** Returns the endpoints that the tool may connect to. */
  public List<Endpoint> network() {
    return network;
  }

  /** Returns the secrets that the tool may use. */
  public List<Secret> secrets() {
    return secrets;
  }

  /** Returns how many sandboxes to keep ready, unless that is left to the host. */
  public OptionalInt warm() {
    return warm;
  }

  /** Returns the secrecy tags that may flow into the tool, besides those of its own output. */
  public Set<String> cleared() {
    return cleared;
  }

  /** Returns the taints that bar a conversation from the tool. */
  public Set<String> refusedTaints() {
    return refusedTaints;
  }

  /** Returns the rungs that the tool may run on, best first. */
  public List<String> rungs() {
    return rungs;
  }

  /**
   * Returns the features that the tool requires of its rung, in the order of {@link Feature#all}.
   */
  public List<Feature> required() {
    return required;
  }

  /** Returns the options for each rung, by the rung's name. */
  public Map<String, Map<String, String>> options() {
    return Collections.unmodifiableMap(options);
  }

  /**
   * Returns what replaces the {@code CMD} of the image's own command. If it is empty, nothing does.
   */
  public List<String> args() {
    return args;
  }

  /** Returns the container image that the tool runs in, if it has one. */
  public Optional<String> image() {
    return Optional.ofNullable(image);
  }

  /** Returns the absolute path where the tool's relative paths start. */
  public Path directory() {
    return directory;
  }

  /** Returns the working directory, an absolute path. By default it is {@link #directory}. */
  public Path cwd() {
    return cwd;
  }

  /** Returns the absolute paths granted for reading. */
  public List<Path> readable() {
    return readable;
  }

  /** Returns the absolute paths granted for writing. */
  public List<Path> writable() {
    return writable;
  }

  /** Returns the absolute paths that are hidden inside the grants. */
  public List<Path> hidden() {
    return hidden;
  }

  /** Returns the absolute path of the tool's lasting home, if it has one. */
  public Optional<Path> home() {
    return Optional.ofNullable(home);
  }

  /** Tells whether the tool may trace its own processes. */
  public boolean allowsTrace() {
    return allowsTrace;
  }

  /** Tells whether each call's report lists the files and endpoints that the tool tried to use. */
  public boolean reportsAccess() {
    return reportsAccess;
  }

  /** Returns the staged folders, the published ports and the like. */
  public WorkspaceSettings workspace() {
    return workspace;
  }

  /** Returns the settings that the MCP gateway applies. */
  public GatewaySettings gateway() {
    return gateway;
  }

  /** Returns the variables that are given a value outright. */
  public Map<String, String> variables() {
    return variables;
  }

  /** Returns, for each variable that is copied from the host, the name that it has there. */
  public Map<String, String> hostVariables() {
    return hostVariables;
  }

  /** Returns each parameter's JSON Schema, as JSON text. */
  public Map<String, String> parameters() {
    return parameters;
  }

  /** Returns the limits that were set or lifted. The host has defaults for the rest. */
  public Limits limits() {
    return limits;
  }

  /** Returns the label of the tool's output. */
  public Label label() {
    return label;
  }

  /** Returns the config file that defines the tool, if one does. The tool can never write to it. */
  public Optional<Path> source() {
    return Optional.ofNullable(source);
  }

  /**
   * Returns where a setting was written, as {@code FILE:LINE}, if the tool is from a config.
   *
   * @param key a dotted path such as {@code limits.memory} or {@code read.0}; for one that was not
   *     written, this gives the nearest enclosing setting that was
   */
  public Optional<String> origin(String key) {
    String nearest = key;
    while (!nearest.isEmpty() && !lines.containsKey(nearest)) {
      nearest = nearest.substring(0, Math.max(0, nearest.lastIndexOf('.')));
    }
    Integer line = lines.get(nearest);
    return line == null ? Optional.empty() : source().map(file -> file + ":" + line);
  }

  @Override
  public String toString() {
    return "tool \"" + name + "\"";
  }

  /**
   * Builds a {@link Tool}. The methods are named as the config's keys are, and throw {@link
   * ConfigException} for a malformed value.
   */
  public static final class Builder {
    private final String name;
    private String description = "";
    private final Map<String, List<String>> commands = new LinkedHashMap<>();
    private boolean mcp;
    private @Nullable String prefix;
    private final Set<String> allowed = new HashSet<>();
    private final Set<Endpoint> network = new LinkedHashSet<>();
    private final Map<String, Secret> secrets = new LinkedHashMap<>();
    private OptionalInt warm = OptionalInt.empty();
    private final Set<String> cleared = new HashSet<>();
    private final Set<String> refusedTaints = new HashSet<>();
    private List<String> rungs = List.of("process");
    private final Set<Feature> required = new HashSet<>();
    private final Map<String, Map<String, String>> options = new LinkedHashMap<>();
    private @Nullable String image;
    private List<String> args = List.of();
    private Path directory = Path.of("").toAbsolutePath();
    private final List<Path> readable = new ArrayList<>();
    private final List<Path> writable = new ArrayList<>();
    private final List<Path> hidden = new ArrayList<>();
    private @Nullable Path home;
    private @Nullable Path cwd;
    private boolean allowsTrace;
    private boolean reportsAccess;
    private final WorkspaceSettings.Draft workspace = new WorkspaceSettings.Draft();
    private final GatewaySettings.Draft gateway = new GatewaySettings.Draft();
    private final Map<String, String> variables = new LinkedHashMap<>();
    private final Map<String, String> hostVariables = new LinkedHashMap<>();
    private final Map<String, String> parameters = new LinkedHashMap<>();
    private Limits limits = Limits.unset();
    private final Set<String> secrecy = new HashSet<>();
    private final Set<String> taints = new HashSet<>();
    private @Nullable Path source;
    private final Map<String, Integer> lines = new HashMap<>();

    private Builder(String name) {
      this.name = name;
      taints.add("tool:" + name);
    }

    /** Says what the tool is for. */
    public Builder description(String text) {
      description = requireNonNull(text);
      return this;
    }

    /** Sets the program and its arguments. No shell sees them. */
    public Builder command(String... words) {
      return command(List.of(words));
    }

    /** Sets the program and its arguments. No shell sees them. */
    public Builder command(List<String> words) {
      return commandFor(CpuArchitectures.ANY, words);
    }

    /** Sets the command for rungs that run one kind of machine, such as {@code aarch64}. */
    public Builder commandFor(String machine, List<String> words) {
      if (words.isEmpty() ? image == null : words.get(0).isBlank()) {
        throw new ConfigException("the command is empty. Name a program, as in [wc, -w]");
      }
      words.forEach(word -> passable("an argument", word));
      commands.put(CpuArchitectures.checked(machine), List.copyOf(words));
      return this;
    }

    /** Says that the command is a long-lived MCP server on stdio. */
    public Builder mcp() {
      mcp = true;
      return this;
    }

    /** Sets what comes before the names of an MCP server's tools. It may be empty. */
    public Builder prefix(String text) {
      if (!text.matches("[\\w-]{0,32}")) {
        throw new ConfigException(
            "\"" + text + "\" cannot start a tool's name. Use up to 32 letters, digits, _ and -");
      }
      prefix = text;
      return this;
    }

    /**
     * Lets an MCP server ask the client for {@code sampling}, {@code elicitation} or {@code roots}.
     */
    public Builder allow(String request) {
      if (!CLIENT_REQUESTS.contains(folded(request))) {
        throw new ConfigException(
            "\"%s\" is nothing that a server asks of a client. %s"
                .formatted(request, Suggestions.advice(folded(request), CLIENT_REQUESTS)));
      }
      allowed.add(folded(request));
      return this;
    }

    /**
     * Lets the tool connect to {@code host:port} or {@code *.domain:port}, and taints it {@code
     * network}.
     */
    public Builder network(String endpoint) {
      network.add(EndpointParser.parse(endpoint));
      return taint("network");
    }

    /** Lets the tool use a secret. It also needs {@link #network} grants for the secret's hosts. */
    public Builder secret(Secret secret) {
      if (secret.hosts().isEmpty()) {
        throw new ConfigException(
            "a secret needs the hosts that may get it, as in hosts: [api.example.com]");
      }
      secrets.put(variableName(secret.name()), secret);
      return this;
    }

    /** Sets how many sandboxes to keep ready, from the time that the tool is granted. */
    public Builder warm(int count) {
      if (count < 0 || count > MAX_WARM) {
        throw new ConfigException(
            "that many cannot be kept ready. Give a number from 0 to " + MAX_WARM);
      }
      warm = OptionalInt.of(count);
      return this;
    }

    /** Lets data with this secrecy tag flow into the tool, although it can write or send. */
    public Builder cleared(String tag) {
      cleared.add(tag(tag));
      return this;
    }

    /** Refuses the tool to a conversation that holds this taint. */
    public Builder refuseTaint(String tag) {
      refusedTaints.add(tag(tag));
      return this;
    }

    /**
     * Sets the rungs, best first. The tool runs on the first that can enforce all it asks, and on
     * no other.
     */
    public Builder rung(String... names) {
      if (names.length == 0) {
        throw new ConfigException("the list of rungs is empty. Name one, such as process");
      }
      rungs = Arrays.stream(names).map(Builder::folded).toList();
      return this;
    }

    /** Runs the tool only on a rung that offers this feature. */
    public Builder require(Feature feature) {
      required.add(requireNonNull(feature));
      return this;
    }

    /**
     * Runs the tool only on a rung that offers the feature of this name, such as {@code
     * file-locks}.
     */
    public Builder require(String feature) {
      String wanted = Setting.folded(feature);
      List<String> names = Feature.all().stream().map(Feature::name).toList();
      if (!names.contains(wanted)) {
        throw new ConfigException(
            "\"%s\" is not a feature. %s".formatted(feature, Suggestions.advice(wanted, names)));
      }
      return require(Feature.all().get(names.indexOf(wanted)));
    }

    /** Sets an option that a rung declares. */
    public Builder option(String rung, String key, String value) {
      options
          .computeIfAbsent(folded(rung), unused -> new LinkedHashMap<>())
          .put(folded(key), passable("an option", value));
      return this;
    }

    /**
     * Runs the tool in a container image, in place of the system's files. A command's bare name or
     * absolute path is then the image's; a relative path, such as {@code ./x.sh}, is the host's.
     * With no command, or an empty one that is set after this, the image's {@code ENTRYPOINT} and
     * {@code CMD} run.
     */
    public Builder image(String reference) {
      image = ImageReference.checked(reference);
      return this;
    }

    /** Gives these words to the image's {@code ENTRYPOINT}, in place of its {@code CMD}. */
    public Builder args(List<String> words) {
      if (words.stream().anyMatch(word -> word.contains("\0"))) {
        throw new ConfigException("an argument holds a NUL character. Remove it");
      }
      args = List.copyOf(words);
      return this;
    }

    /**
     * Sets where relative paths start. It is also the working directory, unless {@link #cwd} sets
     * another. This grants nothing in it.
     */
    public Builder directory(Path path) {
      directory = path.toAbsolutePath();
      return this;
    }

    /**
     * Sets the working directory. A relative command starts there, but relative grants do not. This
     * grants nothing in it.
     */
    public Builder cwd(Path path) {
      cwd = requireNonNull(path);
      return this;
    }

    /** Lets the tool read a file or folder. Inside a writable folder, this makes it read-only. */
    public Builder read(Path path) {
      readable.add(requireNonNull(path));
      return this;
    }

    /** Lets the tool read and write a file or folder. */
    public Builder write(Path path) {
      writable.add(requireNonNull(path));
      return this;
    }

    /** Keeps a file or folder inside a grant from being read, changed or moved. */
    public Builder hide(Path path) {
      hidden.add(requireNonNull(path));
      return this;
    }

    /** Makes a folder the tool's {@code HOME}, which then lasts. It counts as a write grant. */
    public Builder home(Path folder) {
      home = requireNonNull(folder);
      return this;
    }

    /** Lets the tool trace its own processes, as debuggers and sanitizers do. */
    public Builder allowTrace() {
      allowsTrace = true;
      return this;
    }

    /**
     * Has each call's report list the files and endpoints that the tool tried to use. This grants
     * nothing, and slows the tool. The config has no key for it.
     */
    public Builder reportAccess() {
      reportsAccess = true;
      return this;
    }

    /** Makes the tool a workspace, which needs no command. */
    public Builder workspace() {
      workspace.isWorkspace = true;
      return this;
    }

    /** As {@link #write}, but the changes are kept apart until the operator applies them. */
    public Builder stage(Path folder) {
      workspace.staged.add(requireNonNull(folder));
      return this;
    }

    /**
     * Makes a port inside reachable at the host's loopback, and taints the tool {@code network}.
     *
     * @param port {@code PORT} or {@code HOST_PORT:PORT}, where a host port of 0 takes a free one
     */
    public Builder publish(String port) {
      workspace.published.add(PublishedPort.parse(port));
      return taint("network");
    }

    /** Gives the tool's command a terminal of its own. */
    public Builder tty() {
      workspace.hasTerminal = true;
      return this;
    }

    /** Limits a workspace's files, as in {@code 2GiB} or {@code none}. The default is 10GiB. */
    public Builder disk(String size) {
      workspace.disk = Quantities.disk(size);
      workspace.hasOwnLimit = true;
      return this;
    }

    /** Stops a workspace that is unused for so long, as in {@code 2h}. The default is 30m. */
    public Builder idle(String time) {
      workspace.idle = Quantities.idle(time);
      workspace.hasOwnLimit = true;
      return this;
    }

    /** Gives the tool an environment variable. */
    public Builder env(String variable, String value) {
      hostVariables.remove(variableName(variable));
      variables.put(variable, passable("the value of " + variable, value));
      return this;
    }

    /** Gives the tool a variable with the value of one of the host's, which must be set. */
    public Builder envFromHost(String variable, String hostVariable) {
      variables.remove(variableName(variable));
      hostVariables.put(variable, variableName(hostVariable));
      return this;
    }

    /** Declares a parameter, whose value takes the place of {@code {parameter}} in the command. */
    public Builder parameter(String parameter, String jsonSchema) {
      if (!PARAMETER.matcher(parameter).matches()) {
        throw new ConfigException(
            "\"" + parameter + "\" cannot be a parameter's name. Use letters, digits, _ and -");
      }
      if (parameter.equals("input")) {
        throw new ConfigException(
            "the name \"input\" is kept for the tool's stdin. Give the parameter another");
      }
      parameters.put(parameter, requireNonNull(jsonSchema));
      return this;
    }

    /** Applies each limit that the argument sets or lifts, and keeps the others. */
    public Builder limits(Limits more) {
      limits = more.or(limits);
      return this;
    }

    /** Sets one limit from text, such as {@code 5s}, {@code 256MiB} or {@code none}. */
    public Builder limit(Limit limit, String text) {
      return limits(Quantities.parse(limit, text));
    }

    /** Adds a secrecy tag to the tool's output. */
    public Builder secrecy(String tag) {
      secrecy.add(tag(tag));
      return this;
    }

    /** Adds a taint to the tool's output. */
    public Builder taint(String tag) {
      taints.add(tag(tag));
      return this;
    }

    /** Returns the tool. */
    public Tool build() {
      if (mcp && !parameters.isEmpty()) {
        throw new ConfigException(
            "an MCP server declares its own parameters. Remove them, or write command in place of"
                + " mcp");
      }
      if (!mcp && (!allowed.isEmpty() || prefix != null)) {
        throw new ConfigException(
            "allow and prefix are for an MCP server. Remove them, or write mcp in place of"
                + " command");
      }
      for (String secret : secrets.keySet()) {
        if (variables.containsKey(secret) || hostVariables.containsKey(secret)) {
          throw new ConfigException(secret + " is both in env and a secret. Remove it from env");
        }
      }
      if (home != null && (variables.containsKey("HOME") || hostVariables.containsKey("HOME"))) {
        throw new ConfigException("HOME is set both by home and in env. Remove it from env");
      }
      if (!args.isEmpty()
          && (image == null
              || workspace.isWorkspace
              || !commands.values().stream().allMatch(List::isEmpty))) {
        throw new ConfigException(
            "args is only for an image's own ENTRYPOINT. Put the words after the program, as in"
                + " command: [wc, -w]");
      }
      if (commands.isEmpty() && !workspace.isWorkspace && image == null) {
        throw new ConfigException("there is no command. Add one, as in command: [wc, -w]");
      }
      if (workspace.isWorkspace && !(commands.isEmpty() && parameters.isEmpty())) {
        throw new ConfigException(
            "a workspace runs whatever command it is sent. Remove command, mcp and parameters");
      }
      Tool tool = new Tool(this);
      if (mcp && tool.workspace.isUsed()) {
        throw new ConfigException(
            "an MCP server cannot have stage, publish or tty. Remove them, or use workspace: true");
      }
      return tool;
    }

    GatewaySettings.Draft gateway() {
      return gateway;
    }

    void source(Path file) {
      source = file;
    }

    void line(String key, int line) {
      lines.put(key, line);
    }

    private static String folded(String word) {
      return word.strip().toLowerCase(Locale.ROOT);
    }

    private static String tag(String tag) {
      if (!TAG.matcher(tag).matches()) {
        throw new ConfigException(
            "\"" + tag + "\" cannot be a tag. Use single words, as in [hr, finance]");
      }
      return tag;
    }

    private static String variableName(String variable) {
      if (variable.isEmpty() || variable.chars().anyMatch(c -> c == '=' || c <= ' ')) {
        throw new ConfigException(
            "\"" + variable + "\" cannot be a variable's name. Leave out spaces and =");
      }
      return variable;
    }

    private static String passable(String what, String text) {
      if (text.indexOf('\0') >= 0) {
        throw new ConfigException(what + " holds a NUL, which no program can take. Remove it");
      }
      if (!UTF_8.newEncoder().canEncode(text)) {
        throw new ConfigException(what + " is not valid Unicode. Remove the lone surrogate");
      }
      return text;
    }
  }
}
