package aegis.host.resolve;

import aegis.api.Limits;
import aegis.host.config.Tool;
import aegis.host.environment.SearchPath;
import aegis.host.environment.SystemAccess;
import aegis.host.rung.RungRegistry;
import aegis.spi.Feature;
import aegis.spi.ImageStore;
import aegis.spi.StoredImage;
import aegis.spi.secrets.SecretInterceptor;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks tools against this machine, and resolves their rungs, paths, variables and secrets. */
public final class ToolResolver {
  public static final String NO_IMAGE_STORE =
      "images need the plugin dev.aegis:aegis-images, which is missing. Add it to the plugin"
          + " folder, or to the application's dependencies";

  private final RungRegistry rungs;
  private final SystemAccess access;
  private final Supplier<Optional<SecretInterceptor>> interceptors;
  private final Supplier<Optional<ImageStore>> imageStores;
  private final List<Path> trusted;
  private final List<Path> protectedPaths;
  private final List<Path> credentials;
  private final SystemFiles system;
  private final Path privateFolder;
  private final Function<String, @Nullable String> environment;

  /**
   * Takes the folder that no tool may see, the paths that none may change or create, those that
   * none may change, and the files that none may read.
   */
  public ToolResolver(
      RungRegistry rungs,
      SystemFiles system,
      Path privateFolder,
      List<Path> trusted,
      List<Path> protectedPaths,
      List<Path> credentials,
      SystemAccess access,
      Supplier<Optional<SecretInterceptor>> interceptors,
      Supplier<Optional<ImageStore>> imageStores) {
    this.imageStores = imageStores;
    this.interceptors = interceptors;
    this.access = access;
    this.system = system;
    this.privateFolder = privateFolder;
    this.trusted = List.copyOf(trusted);
    this.rungs = rungs;
    this.protectedPaths = List.copyOf(protectedPaths);
    this.credentials = List.copyOf(credentials);
    environment = System::getenv;
  }

  private ToolResolver(
      ToolResolver own,
      SystemFiles system,
      List<Path> protectedPaths,
      SystemAccess access,
      Function<String, @Nullable String> environment) {
    imageStores = own.imageStores;
    interceptors = own.interceptors;
    privateFolder = own.privateFolder;
    trusted = own.trusted;
    rungs = own.rungs;
    credentials = own.credentials;
    this.system = system;
    this.protectedPaths = protectedPaths;
    this.access = access;
    this.environment = environment;
  }

  /** Returns a resolver that shows tools these files of the system. */
  public ToolResolver withSystem(SystemFiles other) {
    return new ToolResolver(this, other, protectedPaths, access, environment);
  }

  /** Returns a resolver that uses another process's working directory and variables. */
  public ToolResolver forProcess(
      Path directory, Map<String, String> variables, SystemFiles system) {
    SystemAccess theirs =
        new SystemAccess() {
          @Override
          public Optional<String> variable(String name) {
            return Optional.ofNullable(variables.get(name)).filter(value -> !value.isEmpty());
          }
        };
    List<Path> paths = protectedPaths.stream().map(directory::resolve).toList();
    return new ToolResolver(this, system, paths, theirs, variables::get);
  }

  /** Throws {@link ConfigException} unless the tool can run exactly as it asks. */
  public ResolvedTool resolve(Tool tool) {
    try {
      return resolveOrFail(tool);
    } catch (InvalidPathException e) {
      throw ToolErrors.about(
          tool, "", e.getInput() + " cannot be spelt in this JVM's locale. Set LC_ALL=C.UTF-8");
    }
  }

  private ResolvedTool resolveOrFail(Tool tool) {
    Map<String, String> variables = variables(tool);
    Path directory = FileGrantResolver.cwd(tool);
    List<FileView.Access> grants = FileGrantResolver.resolve(tool);
    if (system.isSearching()) {
      RungChoice.probeFirst(tool, rungs);
    }
    FileView granted = new FileView(system.paths(), grants, protectedPaths(tool));
    FileView own = granted.hiding(FileGrantResolver.hidden(tool, granted, directory));
    List<Path> tokens = visibleCredentials(tool, own);
    FileView asked = own.hiding(tokens);
    Optional<String> violation = asked.violation().or(() -> creatable(asked));
    if (violation.isPresent()) {
      throw ToolErrors.about(tool, "write", "write: " + violation.get());
    }
    FileGrantResolver.refuseRedirectable(tool, asked);
    FileGrantResolver.refuseInside(tool, asked, privateFolder);
    List<Path> staged = FileGrantResolver.staged(tool, asked, privateFolder);
    FileView strict = asked.shows(privateFolder) ? asked.hiding(List.of(privateFolder)) : asked;
    // A rung that cannot hide the private folder will do while there is nothing in it to hide.
    FileView needed = asked.shows(privateFolder) && holdsPrivateFiles() ? strict : asked;
    ToolImage image = new ToolImage(tool, imageStores);
    SearchPath hosts = SearchPath.of(environment.apply("PATH"));
    RungChoice choice = RungChoice.make(tool, needed, variables.get("PATH"), hosts, rungs, image);
    Optional<StoredImage> stored = image.storedFor(choice.rung());
    FileView view = choice.rung().offers(Feature.HIDE) ? strict : asked;
    boolean seesSystem = tool.image().isEmpty() && choice.rung().offers(Feature.SYSTEM_PROGRAMS);
    FileView shown = seesSystem ? view : view.withoutSystem();
    List<String> words = choice.rung().commandOf(tool).orElseThrow();
    CommandTemplate command =
        new CommandTemplate(tool, words.isEmpty() ? ownCommand(tool, stored.orElseThrow()) : words);
    ProgramLocation program =
        words.isEmpty()
            ? ProgramLocation.IN_IMAGE
            : ProgramLocation.onRung(
                choice.rung(), tool, words.get(0), shown, variables.get("PATH"), hosts);

    List<String> notes = new ArrayList<>(choice.passedOver());
    notes.addAll(program.hints());
    if (!tokens.isEmpty()) {
      notes.add(
          "files of tokens and keys, such as %s, are hidden from it, and replacing one ends its calls. To avoid that, hide their folder or move it out of the grants"
              .formatted(tokens.get(0)));
    }
    notes.addAll(GrantNotes.of(tool, view));
    for (String word : command.undeclared()) {
      notes.add(word + " is passed as it stands, since the tool has no such parameter");
    }
    return new ResolvedTool(
        new ResolvedTool.Fixed(
            tool,
            choice.rung(),
            command,
            directory,
            program,
            List.copyOf(notes),
            staged,
            stored,
            Optional.empty()),
        new ResolvedTool.Rights(
            shown.withProgram(program.file()),
            tool.home().map(home -> view.grants().get(view.grants().size() - 1).path()),
            tool.allowsTrace()),
        variables,
        NetworkGrant.of(tool, view, access, interceptors),
        new LimitPolicy(tool.limits(), Limits.unset()));
  }

  private static List<String> ownCommand(Tool tool, StoredImage image) {
    return tool.args().isEmpty()
        ? image.command()
        : Stream.concat(image.entrypoint().stream(), tool.args().stream()).toList();
  }

  /** A tool that read or wrote a token or a key could pass for a user, or for the gateway. */
  private List<Path> visibleCredentials(Tool tool, FileView view) {
    if (tool.gateway().url().isPresent()) {
      return List.of();
    }
    List<Path> visible = new ArrayList<>();
    for (Path file :
        Stream.concat(credentials.stream(), tool.gateway().tokenFiles().stream()).toList()) {
      Optional<ResolvedPath> found = ResolvedPath.ifAny(file);
      if (view.isHidden(found.map(ResolvedPath::real).orElse(file.normalize()))) {
        continue;
      }
      if (found.isEmpty() ? view.mayCreate(file) : view.changeableLink(found.get()).isPresent()) {
        throw ToolErrors.about(
            tool,
            "write",
            "write: the tool could create or redirect %s, which holds a token or a key. Hide its folder, or move it out of the grants"
                .formatted(file));
      }
      found.map(ResolvedPath::real).filter(view::shows).ifPresent(visible::add);
    }
    return visible;
  }

  private boolean holdsPrivateFiles() {
    return SystemFiles.namesIn(privateFolder).stream()
        .anyMatch(name -> Files.isDirectory(privateFolder.resolve(name)));
  }

  private List<ResolvedPath> protectedPaths(Tool tool) {
    return Stream.of(trusted.stream(), protectedPaths.stream(), tool.source().stream())
        .flatMap(paths -> paths)
        .flatMap(path -> ResolvedPath.ifAny(path.toAbsolutePath()).stream())
        .toList();
  }

  /** A missing path cannot be mounted read-only, so a tool could create it and add a plugin. */
  private Optional<String> creatable(FileView view) {
    return trusted.stream()
        .filter(path -> !Files.exists(path) && view.mayCreate(path))
        .findFirst()
        .map(
            path ->
                "the tool could create %s, where Aegis looks for plugins. Create it yourself, or grant less"
                    .formatted(path));
  }

  private Map<String, String> variables(Tool tool) {
    Map<String, String> variables = new TreeMap<>(tool.variables());
    tool.hostVariables()
        .forEach(
            (name, source) -> {
              String value = environment.apply(source);
              if (value == null) {
                String key = tool.gateway().url().isPresent() ? "headers" : "env";
                throw ToolErrors.about(
                    tool,
                    key + "." + name,
                    key + ": " + source + " is not set. Set it, or give a value");
              }
              variables.put(name, value);
            });
    return variables;
  }
}
