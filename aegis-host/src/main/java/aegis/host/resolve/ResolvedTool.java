package aegis.host.resolve;

import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.host.config.Tool;
import aegis.host.rung.ProbedRung;
import aegis.spi.Feature;
import aegis.spi.Launch;
import aegis.spi.SandboxSpec;
import aegis.spi.StoredImage;
import aegis.spi.Volume;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A tool bound to a rung and to real files: all that one capability's calls need. Immutable. */
public final class ResolvedTool {
  /**
   * The part that no delegation changes.
   *
   * @param staged the real paths of the staged folders
   * @param image the tool's image, if the rung runs it from the store
   * @param relay what runs in place of the command, if a module has asked for that
   */
  record Fixed(
      Tool tool,
      ProbedRung rung,
      CommandTemplate command,
      Path directory,
      ProgramLocation program,
      List<String> notes,
      List<Path> staged,
      Optional<StoredImage> image,
      Optional<Relay> relay) {}

  /** A program that starts commands in the sandbox for a module, and the sandbox's volumes. */
  record Relay(List<String> command, List<Volume> volumes) {}

  /**
   * What the sandbox is made with, which a delegation can narrow.
   *
   * @param home the real path of the lasting home that the tool asked for
   */
  record Rights(FileView view, Optional<Path> home, boolean mayTrace) {}

  private final Fixed fixed;
  private final Rights rights;
  private final FileView view;
  private final Map<String, String> variables;
  private final NetworkGrant network;
  private final LimitPolicy bounds;
  private final Limits callLimits;
  private final SandboxSpec spec;
  private final boolean mayWriteBesideConfig;
  private final boolean hasWriteGrant;
  private final String defaultPath;

  ResolvedTool(
      Fixed fixed,
      Rights rights,
      Map<String, String> variables,
      NetworkGrant network,
      LimitPolicy bounds) {
    this.network = network;
    this.fixed = fixed;
    this.rights = rights;
    view = rights.view();
    this.variables = variables;
    this.bounds = bounds;
    callLimits = bounds.inForce(fixed.rung(), false);
    hasWriteGrant = view.grants().stream().anyMatch(FileView.Access::writable);
    defaultPath = fixed.program().path().toString();
    mayWriteBesideConfig =
        fixed
            .tool()
            .source()
            .flatMap(file -> ResolvedPath.ifAny(file.toAbsolutePath()))
            .filter(resolvedPath -> view.isWritable(resolvedPath.real()))
            .filter(
                resolvedPath -> fixed.staged().stream().noneMatch(resolvedPath.real()::startsWith))
            .isPresent();
    SandboxSpec.Builder builder = SandboxSpec.builder();
    fixed.tool().image().ifPresent(builder::image);
    fixed.image().ifPresent(image -> builder.imageRoot(image.root().toString()));
    HomeFolder home = HomeFolder.of(view, rights.home());
    home.lasting().ifPresent(folder -> builder.lastingHome(folder.toString()));
    spec =
        builder
            .workingDirectory(startFolder(fixed))
            .files(view.files())
            .links(view.links())
            .hidden(view.covered().stream().map(Path::toString).toList())
            .homeLinks(home.links())
            .allowsTrace(rights.mayTrace())
            .reportsAccess(fixed.tool().reportsAccess())
            .volumes(fixed.relay().map(Relay::volumes).orElse(List.of()))
            .network(network.policy().endpoints())
            .limits(
                (isServer() ? bounds.forServer() : bounds).inForce(fixed.rung(), true),
                bounds.asked())
            .build();
  }

  /** An image's own command starts in its WORKDIR, unless the tool names another folder. */
  private static String startFolder(Fixed fixed) {
    Tool tool = fixed.tool();
    boolean ownCommand = fixed.rung().commandOf(tool).orElseThrow().isEmpty();
    return fixed
        .image()
        .filter(image -> ownCommand && tool.cwd().equals(tool.directory()))
        .map(StoredImage::workingDirectory)
        .orElse(fixed.directory().toString());
  }

  /** Returns the tool's image, if the rung runs it from the store. */
  public Optional<StoredImage> image() {
    return fixed.image();
  }

  /** Keeps the tool's image in the store until the result is run. */
  public Runnable holdImage() {
    try {
      return image().isPresent() ? image().get().hold() : () -> {};
    } catch (IOException e) {
      throw ToolErrors.about(definition(), "image", String.valueOf(e.getMessage()));
    }
  }

  public Tool definition() {
    return fixed.tool();
  }

  /** Tells whether one sandbox of this tool lives long, and answers many requests. */
  public boolean isServer() {
    return fixed.tool().isMcp() || fixed.tool().workspace().isUsed() || fixed.relay().isPresent();
  }

  /** Tells whether the tool has settings that only hold once {@link #withRelay} has been called. */
  public boolean needsRelay() {
    return fixed.tool().workspace().isUsed() && fixed.relay().isEmpty();
  }

  /**
   * Returns the tool with another command, whose program it then sees, and with these volumes.
   *
   * @throws IllegalArgumentException unless the rung has such volumes, and one stands for each
   *     staged folder
   */
  public ResolvedTool withRelay(List<String> command, List<Volume> volumes) {
    Set<Path> replaced = new HashSet<>();
    List<Volume> used = new ArrayList<>();
    for (Volume volume : volumes) {
      if (volume.kind() == Volume.Kind.IMAGE_ROOT) {
        image().ifPresent(image -> used.add(volume));
        continue;
      }
      boolean isPrivate = volume.kind() == Volume.Kind.PRIVATE;
      if (!rung().offers(isPrivate ? Feature.VOLUMES : Feature.STAGED_FOLDERS)
          || (spec.image().isPresent()
              && image().isEmpty()
              && rung().offers(Feature.ENGINE_IMAGES))) {
        throw new IllegalArgumentException("the tool cannot have a volume at " + volume.path());
      }
      if (isPrivate ? !view.shows(Path.of(volume.path())) : replaced.add(Path.of(volume.path()))) {
        used.add(volume);
      }
    }
    if (!replaced.equals(Set.copyOf(fixed.staged()))) {
      throw new IllegalArgumentException(
          "the tool stages %s, but its volumes are for %s".formatted(fixed.staged(), replaced));
    }
    ResolvedPath program =
        ResolvedPath.ifAny(Path.of(command.get(0)))
            .orElseThrow(() -> new IllegalArgumentException(command.get(0) + " does not exist"));
    Fixed relayed =
        new Fixed(
            fixed.tool(),
            fixed.rung(),
            fixed.command(),
            fixed.directory(),
            fixed.program(),
            fixed.notes(),
            fixed.staged(),
            fixed.image(),
            Optional.of(new Relay(List.copyOf(command), used)));
    Rights seeing =
        new Rights(view.withProgram(Optional.of(program)), rights.home(), rights.mayTrace());
    return new ResolvedTool(relayed, seeing, variables, network, bounds);
  }

  /** Returns the tool's own command for a request, or throws as {@link #launch} does. */
  public List<String> command(Request request) {
    return fixed.command().expand(request.arguments());
  }

  /** Returns the tool's {@code PATH}. */
  public String searchPath() {
    return variables.getOrDefault("PATH", imageVariables().getOrDefault("PATH", defaultPath));
  }

  private Map<String, String> imageVariables() {
    return image().map(StoredImage::environment).orElse(Map.of());
  }

  public ProbedRung rung() {
    return fixed.rung();
  }

  public List<String> command() {
    return fixed.command().words();
  }

  public NetworkGrant network() {
    return network;
  }

  /** Returns the real paths of the tool's grants. */
  List<Path> granted() {
    return view.grants().stream().map(FileView.Access::path).toList();
  }

  /** Tells whether the tool's own config lies inside one of its write grants. */
  public boolean mayWriteBesideConfig() {
    return mayWriteBesideConfig;
  }

  /** Tells whether this narrowed tool can run in the sandboxes of the one that it came from. */
  @SuppressWarnings("ReferenceEquality")
  public boolean canUseSandboxesOf(ResolvedTool wider) {
    return view == wider.view
        && rights.home().equals(wider.rights.home())
        && rights.mayTrace() == wider.rights.mayTrace()
        && spec.network().equals(wider.spec.network())
        && rungLimits().equals(wider.rungLimits());
  }

  private List<Limits> rungLimits() {
    return Stream.of(spec.limits(), bounds.asked())
        .map(limits -> limits.without(Limit.TIME).without(Limit.OUTPUT))
        .toList();
  }

  public Label label() {
    return definition().label();
  }

  /** Tells whether the tool can connect, or be connected to. */
  public boolean canSend() {
    return !spec.network().isEmpty() || !fixed.tool().workspace().published().isEmpty();
  }

  /** Tells whether the tool can keep or send what it is given. */
  public boolean canLeak() {
    return canSend() || hasWriteGrant;
  }

  /** Tells whether two resolutions of one definition found the same rung, files and values. */
  @SuppressWarnings("ReferenceEquality")
  public boolean sameAs(ResolvedTool other) {
    return rung().context() == other.rung().context()
        && resolvedValues().equals(other.resolvedValues());
  }

  private List<Object> resolvedValues() {
    return List.of(
        command(),
        network.identity(),
        variables,
        defaultPath,
        callLimits,
        spec.limits(),
        spec.workingDirectory(),
        spec.imageRoot(),
        spec.files(),
        spec.links(),
        spec.hidden(),
        spec.lastingHome());
  }

  public SandboxSpec spec() {
    return spec;
  }

  public Limits limits(boolean session) {
    return session ? spec.limits() : callLimits;
  }

  /** Returns what the operator may not expect about how this tool was bound. */
  public List<String> notes() {
    if (view.grants().isEmpty() || rung().offers(Feature.FILE_LOCKS)) {
      return fixed.notes();
    }
    String locks =
        "on %s, locks on granted files do not hold against the host or other calls. If the tool needs them, require %s"
            .formatted(rung(), Feature.FILE_LOCKS);
    return Stream.concat(fixed.notes().stream(), Stream.of(locks)).toList();
  }

  /** Returns the folders that the program was installed in, and that the tool cannot see. */
  public List<Path> unseenInstallFolders() {
    return fixed.program().unseenFolders();
  }

  public boolean mayWrite(Path real) {
    return view.mayChange(real);
  }

  /** Returns the links that were followed on the way to the tool's grants and program. */
  public List<Path> links() {
    return Stream.concat(
            view.grants().stream().map(FileView.Access::resolvedPath), view.program().stream())
        .flatMap(resolvedPath -> resolvedPath.links().keySet().stream())
        .distinct()
        .toList();
  }

  /** Returns what to start, or throws {@link IllegalArgumentException} for invalid arguments. */
  public Launch launch(Request request) {
    Map<String, String> environment = new HashMap<>();
    environment.put("PATH", defaultPath);
    environment.put("LANG", "C.UTF-8");
    environment.putAll(imageVariables());
    environment.put("HOME", spec.lastingHome().orElse(spec.home()));
    environment.putAll(variables);
    List<String> command = fixed.relay().map(Relay::command).orElseGet(() -> command(request));
    Launch launch = Launch.of(command, environment);
    boolean joined = request.joinsOutput() && rung().offers(Feature.JOINED_OUTPUT);
    return joined ? launch.withJoinedOutput() : launch;
  }

  /**
   * Returns the tool with less authority, or throws {@link IllegalArgumentException} with a message
   * for the agent.
   */
  public ResolvedTool narrowed(Restriction restriction) {
    LimitPolicy tighter = bounds.tightened(restriction.limits());
    Optional<Limit> beyond = tighter.beyond(fixed.rung());
    if (beyond.isPresent()) {
      throw new IllegalArgumentException(
          "a " + beyond.get() + " limit cannot be enforced for this tool. Leave it out");
    }
    Map<String, String> kept = new TreeMap<>(variables);
    Set<String> names = restriction.variables().orElse(variables.keySet());
    for (String name : names) {
      if (!variables.containsKey(name) && !network.secrets().contains(name)) {
        throw new IllegalArgumentException(
            "this capability has no variable " + name + ", and delegation only narrows");
      }
    }
    kept.keySet().retainAll(names);
    return new ResolvedTool(
        fixed, narrowedRights(restriction), kept, network.narrowed(restriction), tighter);
  }

  @SuppressWarnings("ReferenceEquality") // An unchanged view is the same object.
  private Rights narrowedRights(Restriction restriction) {
    FileView fewer = view;
    Optional<Path> home = rights.home();
    if (!restriction.keepsHome() && home.isPresent()) {
      Path folder = home.get();
      fewer =
          view.withGrants(
              view.grants().stream()
                  .filter(g -> !g.writable() || !g.path().equals(folder))
                  .toList());
      home = Optional.empty();
    }
    if (restriction.readable().isPresent()) {
      fewer = fewer.narrowed(absolute(restriction.readable()), absolute(restriction.writable()));
    }
    if (fewer != view && !rung().offers(Feature.NESTED_GRANTS) && fewer.nested().isPresent()) {
      throw new IllegalArgumentException(
          "a read-only path inside a writable one cannot be enforced for this tool");
    }
    if (!restriction.hidden().isEmpty()) {
      if (!rung().offers(Feature.HIDE)) {
        throw new IllegalArgumentException("a path cannot be hidden from this tool");
      }
      fewer = fewer.narrowedByHiding(absolute(Optional.of(restriction.hidden())));
      Stream<Path> inUse =
          Stream.concat(
              Stream.of(fixed.directory()), view.program().stream().map(ResolvedPath::real));
      if (inUse.anyMatch(fewer::isHidden)) {
        throw new IllegalArgumentException(
            "the tool's program and working directory cannot be hidden from it");
      }
    }
    FileView kept = fewer;
    return new Rights(
        kept,
        home.filter(folder -> kept.mayChange(folder) && !kept.isHidden(folder)),
        rights.mayTrace() && restriction.keepsTrace());
  }

  private List<Path> absolute(Optional<List<Path>> paths) {
    return paths.orElse(List.of()).stream().map(fixed.directory()::resolve).toList();
  }
}
