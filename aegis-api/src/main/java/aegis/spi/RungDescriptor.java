package aegis.spi;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a rung says of itself. Immutable. */
public final class RungDescriptor {
  private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9]*(-[a-z0-9]+)*");

  private final String name;
  private final String mechanism;
  private final String assurance;
  private final @Nullable String machine;
  private final @Nullable String programFormat;
  private final long idleMemory;
  private final boolean confines;
  private final Set<Feature> features;
  private final Map<String, String> options;

  private RungDescriptor(Builder builder) {
    name = builder.name;
    mechanism = builder.mechanism;
    assurance = builder.assurance;
    machine = builder.machine;
    programFormat = builder.programFormat;
    idleMemory = builder.idleMemory;
    confines = builder.confines;
    features = Set.copyOf(builder.features);
    options = Collections.unmodifiableMap(new LinkedHashMap<>(builder.options));
  }

  /**
   * Starts a descriptor.
   *
   * @param name the rung's name in a config: lower-case letters, digits and dashes
   * @param mechanism a few words on what does the confining
   */
  public static Builder builder(String name, String mechanism) {
    return new Builder(checked("rung", name), requireNonNull(mechanism));
  }

  private static String checked(String kind, String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "the " + kind + " name \"" + name + "\" must be lower-case letters, digits and dashes");
    }
    return name;
  }

  /** Returns the rung's name in a config. */
  public String name() {
    return name;
  }

  /**
   * Returns what the operator is told of output from this rung: {@code isolated-NAME}, if it {@link
   * #confines}.
   */
  public String provenance() {
    return (confines ? "isolated-" : "unconfined-") + name;
  }

  /**
   * Tells whether the rung confines its tools. Only one that stands for a remote server does not.
   */
  public boolean confines() {
    return confines;
  }

  /** Returns a few words on what does the confining. */
  public String mechanism() {
    return mechanism;
  }

  /** Returns a few words on why the mechanism can be trusted, such as {@code tested}. */
  public String assurance() {
    return assurance;
  }

  /**
   * Returns what a tool must be built for, as {@code uname -m} spells it, unless it is the host's.
   */
  public Optional<String> machine() {
    return Optional.ofNullable(machine);
  }

  /** Returns the format of its tools' programs, such as {@code wasm}, unless they are native. */
  public Optional<String> programFormat() {
    return Optional.ofNullable(programFormat);
  }

  /** Returns about how many bytes of the host's memory a prepared sandbox holds while it waits. */
  public long idleMemory() {
    return idleMemory;
  }

  /** Returns the most that the rung offers. A {@link Probe} may find less on a given machine. */
  public Set<Feature> features() {
    return features;
  }

  /** Returns the description of each option, by its key. */
  public Map<String, String> options() {
    return options;
  }

  /** Builds a {@link RungDescriptor}. */
  public static final class Builder {
    private final String name;
    private final String mechanism;
    private final Set<Feature> features = new HashSet<>();
    private final Map<String, String> options = new LinkedHashMap<>();

    private String assurance = "none claimed";
    private long idleMemory = 64L << 20;
    private boolean confines = true;
    private @Nullable String machine;
    private @Nullable String programFormat;

    private Builder(String name, String mechanism) {
      this.name = name;
      this.mechanism = mechanism;
    }

    /** Says why the mechanism can be trusted. Claim a proof only for what it covers. */
    public Builder assurance(String words) {
      assurance = requireNonNull(words);
      return this;
    }

    /**
     * Says that tools run on this kind of machine, such as {@code aarch64}, whatever the host is.
     */
    public Builder machine(String kind) {
      machine = requireNonNull(kind);
      return this;
    }

    /**
     * Says that tools are not native programs, but files that the rung reads and runs itself. A
     * command's first word is then the path of such a file, absolute or from the working directory,
     * and is never looked up on {@code PATH}. The file needs no permission to execute. The host
     * adds it to {@link SandboxSpec#files}, and refuses a native program.
     *
     * @param name what users call the format, such as {@code wasm}: lower-case letters, digits and
     *     dashes
     */
    public Builder programFormat(String name) {
      programFormat = checked("format", name);
      return this;
    }

    /** Says what a waiting sandbox holds, in place of 64 MiB. The host bounds its pools by this. */
    public Builder idleMemory(long bytes) {
      if (bytes < 0) {
        throw new IllegalArgumentException("memory cannot be negative: " + bytes);
      }
      idleMemory = bytes;
      return this;
    }

    /**
     * Says that the rung confines nothing. Its provenance then starts with {@code unconfined-}, and
     * the host gives it only remote servers.
     */
    public Builder unconfined() {
      confines = false;
      return this;
    }

    /** Declares features. */
    public Builder features(Feature... offered) {
      Collections.addAll(features, offered);
      return this;
    }

    /** Declares an option. The host refuses any key that was not declared. */
    public Builder option(String key, String description) {
      options.put(checked("option", key), requireNonNull(description));
      return this;
    }

    /** Returns the descriptor. */
    public RungDescriptor build() {
      return new RungDescriptor(this);
    }
  }
}
