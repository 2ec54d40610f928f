package aegis.spi;

import static java.util.Objects.requireNonNull;

import aegis.api.Limit;
import aegis.api.Limits;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All that a sandbox must show and enforce, already decided and resolved by the host. Immutable.
 */
public final class SandboxSpec {
  private static final String HOME = "/sandbox-home";

  private final String workingDirectory;
  private final List<FileGrant> files;
  private final Map<String, String> links;
  private final Limits limits;
  private final Limits asked;
  private final @Nullable String image;
  private final @Nullable String imageRoot;
  private final List<Endpoint> network;
  private final List<String> hidden;
  private final Map<String, String> homeLinks;
  private final @Nullable String lastingHome;
  private final boolean allowsTrace;
  private final boolean reportsAccess;
  private final List<Volume> volumes;

  private SandboxSpec(Builder builder) {
    workingDirectory = builder.workingDirectory;
    files = builder.files;
    links = builder.links;
    limits = builder.limits;
    asked = builder.asked;
    image = builder.image;
    imageRoot = builder.imageRoot;
    network = builder.network;
    hidden = builder.hidden;
    homeLinks = builder.homeLinks;
    lastingHome = builder.lastingHome;
    allowsTrace = builder.allowsTrace;
    reportsAccess = builder.reportsAccess;
    volumes = builder.volumes;
  }

  /** Starts a spec with no files and no limits, working in the root folder. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns where the tool starts. It must exist, and be unwritable unless a grant says so. */
  public String workingDirectory() {
    return workingDirectory;
  }

  /** Returns where the rung puts the tool's private, writable home. */
  public String home() {
    return HOME;
  }

  /**
   * Returns every host file that the tool sees, the system's included, outer before inner. An inner
   * grant overrides an outer one, and cannot be renamed or replaced. The host adds inner grants
   * only for rungs with {@link Feature#NESTED_GRANTS}.
   */
  public List<FileGrant> files() {
    return files;
  }

  /**
   * Returns the symbolic links to make, from absolute path to target, so that files are found under
   * the names that they have outside. None lies inside one of {@link #files}.
   */
  public Map<String, String> links() {
    return links;
  }

  /**
   * Returns the memory, process and processor limits to enforce. Time and output are the host's.
   */
  public Limits limits() {
    return limits;
  }

  /** Tells whether someone asked for this limit, as opposed to its being the host's default. */
  public boolean isAsked(Limit limit) {
    return asked.bounds(limit);
  }

  /**
   * Returns the image to run the tool in, if one was asked for. {@link #files} then holds none of
   * the system's. Needs {@link Feature#IMAGES}.
   */
  public Optional<String> image() {
    return Optional.ofNullable(image);
  }

  /**
   * Returns the host's folder that holds {@link #image} unpacked, if the store has it. The tool
   * sees it as its root, read-only, beneath all that the rest of this spec shows. Its content is
   * hostile, and other sandboxes share it. Needs {@link Feature#STORED_IMAGES}.
   */
  public Optional<String> imageRoot() {
    return Optional.ofNullable(imageRoot);
  }

  /**
   * Returns the endpoints that the tool may reach, so that the rung knows where to listen. Only
   * {@link Launch#network} decides on a connection. Needs {@link Feature#NETWORK}.
   */
  public List<Endpoint> network() {
    return network;
  }

  /**
   * Returns the paths inside {@link #files} that the tool must not read, change or move. None lies
   * inside another, and no grant lies inside one. Needs {@link Feature#HIDE}.
   */
  public List<String> hidden() {
    return hidden;
  }

  /**
   * Returns the symbolic links to make in {@link #home}, from relative path to target, so that
   * programs find the grants that lie in the user's home. The folders on the way must be the tool's
   * to write. A rung without {@link Feature#HOME_LINKS} may ignore them.
   */
  public Map<String, String> homeLinks() {
    return homeLinks;
  }

  /**
   * Returns the writable folder of {@link #files} that the tool's {@code HOME} names, if it does
   * not name {@link #home}. A rung that gives the tool an account should make this the account's
   * home.
   */
  public Optional<String> lastingHome() {
    return Optional.ofNullable(lastingHome);
  }

  /** Tells whether the tool may trace its own processes. Needs {@link Feature#TRACE}. */
  public boolean allowsTrace() {
    return allowsTrace;
  }

  /**
   * Tells whether to report each of the tool's attempts to {@link Launch#listener}. Needs {@link
   * Feature#ACCESS_REPORTS}.
   */
  public boolean reportsAccess() {
    return reportsAccess;
  }

  /**
   * Returns the volumes. No private one lies in {@link #files}. Each other one stands for its path
   * wherever {@link #files} or {@link #hidden} name that path or one inside it.
   */
  public List<Volume> volumes() {
    return volumes;
  }

  /**
   * Builds a {@link SandboxSpec}. Each method sets what the method of the same name there returns.
   */
  public static final class Builder {
    private String workingDirectory = "/";
    private List<FileGrant> files = List.of();
    private Map<String, String> links = Map.of();
    private Limits limits = Limits.unset();
    private Limits asked = Limits.unset();
    private @Nullable String image;
    private @Nullable String imageRoot;
    private List<Endpoint> network = List.of();
    private List<String> hidden = List.of();
    private Map<String, String> homeLinks = Map.of();
    private @Nullable String lastingHome;
    private boolean allowsTrace;
    private boolean reportsAccess;
    private List<Volume> volumes = List.of();

    private Builder() {}

    /** Sets the endpoints. */
    public Builder network(List<Endpoint> endpoints) {
      network = List.copyOf(endpoints);
      return this;
    }

    /** Sets the image. */
    public Builder image(String reference) {
      image = requireNonNull(reference);
      return this;
    }

    /** Sets the folder of the unpacked image, an absolute path with no link. */
    public Builder imageRoot(String folder) {
      imageRoot = requireNonNull(folder);
      return this;
    }

    /** Sets the working directory, an absolute path. */
    public Builder workingDirectory(String path) {
      workingDirectory = requireNonNull(path);
      return this;
    }

    /** Sets the files, outer before inner. */
    public Builder files(List<FileGrant> grants) {
      files = List.copyOf(grants);
      return this;
    }

    /** Sets the links. */
    public Builder links(Map<String, String> targets) {
      links = Collections.unmodifiableMap(new TreeMap<>(targets));
      return this;
    }

    /** Sets the limits in force, and those among them that someone asked for. */
    public Builder limits(Limits inForce, Limits askedFor) {
      limits = requireNonNull(inForce);
      asked = requireNonNull(askedFor);
      return this;
    }

    /** Sets the hidden paths. */
    public Builder hidden(List<String> paths) {
      hidden = List.copyOf(paths);
      return this;
    }

    /** Sets the links in the private home. */
    public Builder homeLinks(Map<String, String> targets) {
      homeLinks = Collections.unmodifiableMap(new TreeMap<>(targets));
      return this;
    }

    /** Sets the lasting home, an absolute path. */
    public Builder lastingHome(String path) {
      lastingHome = requireNonNull(path);
      return this;
    }

    /** Sets whether the tool may trace its own processes. */
    public Builder allowsTrace(boolean allowed) {
      allowsTrace = allowed;
      return this;
    }

    /** Sets whether the tool's attempts are reported. */
    public Builder reportsAccess(boolean reported) {
      reportsAccess = reported;
      return this;
    }

    /** Sets the volumes. */
    public Builder volumes(List<Volume> all) {
      volumes = List.copyOf(all);
      return this;
    }

    /** Returns the spec. */
    public SandboxSpec build() {
      return new SandboxSpec(this);
    }
  }
}
