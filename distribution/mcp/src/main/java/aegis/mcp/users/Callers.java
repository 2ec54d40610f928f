package aegis.mcp.users;

import static java.util.Objects.requireNonNull;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.host.config.User;
import aegis.mcp.files.FileVersion;
import aegis.mcp.wire.UntrustedText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Who may call over HTTP. It follows the config's users and every token file as they change. */
public final class Callers {
  private final Aegis host;
  private final Path configFile;
  private final Supplier<Optional<List<User>>> config;
  private final List<String> fixedTokens;
  private final @Nullable TokenFile tokenFile;
  private final Consumer<String> operator;
  private final Set<Consumer<Caller>> listeners = ConcurrentHashMap.newKeySet();
  private final Caller anonymous = Caller.anonymous("http");
  private final Map<String, StoredLabel> labels = new ConcurrentHashMap<>();

  /** The number of each token that names no user. A number is never given to another token. */
  private final Map<String, Integer> numbers = new HashMap<>();

  private Runnable onTokenFileChange = () -> {};
  private int lastNumber;
  private Optional<List<User>> users = Optional.empty();
  private Map<Path, TokenFile> userFiles = Map.of();
  private Set<String> problems = Set.of();

  /** The config that {@link #byToken} is at least as new as. */
  private volatile FileVersion configVersion;

  /** By the digest of the token, so that the time of a look-up tells nothing of any token. */
  private volatile Map<String, Caller> byToken = Map.of();

  /**
   * Reads the tokens.
   *
   * @param config gives the config's users as they are at that moment
   * @throws ConfigException if a token or a file of tokens is unusable
   */
  public Callers(
      Aegis host,
      Path configFile,
      Supplier<Optional<List<User>>> config,
      List<String> tokens,
      @Nullable Path tokenFile,
      Consumer<String> operator) {
    this.host = host;
    this.configFile = configFile;
    this.config = config;
    this.operator = operator;
    this.tokenFile = tokenFile == null ? null : TokenFile.ofFlag(tokenFile);
    fixedTokens = tokens.stream().map(token -> TokenFile.digestOf(token, "")).toList();
    configVersion = FileVersion.of(configFile);
    readChanges();
    rebuild();
    if (!problems.isEmpty()) {
      throw new ConfigException(problems.iterator().next());
    }
  }

  /** Returns the mutable set of those who are told that a caller is removed, or has other tools. */
  public Set<Consumer<Caller>> listeners() {
    return listeners;
  }

  /** Sets what is run when a token file has changed. It must not block. */
  public synchronized void onTokenFileChange(Runnable action) {
    onTokenFileChange = action;
  }

  /** Once this is true it stays so, even if the last token or user is removed. */
  public boolean needsToken() {
    return anonymous.isRemoved();
  }

  /** Returns the caller who presents this token, which may be empty. */
  public Optional<Caller> find(String token) {
    if (!FileVersion.of(configFile).equals(configVersion)) {
      refresh();
    }
    if (!needsToken()) {
      return Optional.of(anonymous);
    }
    String digest = UntrustedText.digest(token);
    Caller known = byToken.get(digest);
    if (known == null || known.hasStaleToken()) {
      refresh();
      known = byToken.get(digest);
    }
    return Optional.ofNullable(known);
  }

  /** Returns the lasting label of each user who has had one since the gateway started. */
  public Collection<StoredLabel> labels() {
    return labels.values();
  }

  /** Takes up changes to the users and the tokens. */
  public synchronized void refresh() {
    FileVersion now = FileVersion.of(configFile);
    if (readChanges()) {
      Set<String> reported = problems;
      rebuild();
      problems.stream().filter(problem -> !reported.contains(problem)).forEach(operator);
    }
    configVersion = now;
  }

  private boolean readChanges() {
    Optional<List<User>> now = config.get();
    boolean changed = !now.equals(users);
    if (changed) {
      users = now;
      Map<Path, TokenFile> next = new HashMap<>();
      for (User user : users.orElse(List.of())) {
        next.put(
            user.tokenFile(),
            userFiles.getOrDefault(user.tokenFile(), TokenFile.ofUser(user.tokenFile())));
      }
      userFiles = next;
    }
    boolean filesChanged = tokenFile != null && tokenFile.refresh();
    for (TokenFile file : userFiles.values()) {
      filesChanged |= file.refresh();
    }
    if (filesChanged) {
      onTokenFileChange.run();
    }
    return filesChanged || changed;
  }

  private void rebuild() {
    problems = new LinkedHashSet<>();
    Map<String, Caller> next = new HashMap<>();
    fixedTokens.forEach(digest -> addToken(next, digest, null));
    if (tokenFile != null) {
      tokenFile.problem().ifPresent(problems::add);
      tokenFile.digests().forEach(digest -> addToken(next, digest, tokenFile));
    }
    Set<String> ambiguous = new HashSet<>();
    for (User user : users.orElse(List.of())) {
      TokenFile file = requireNonNull(userFiles.get(user.tokenFile()));
      file.problem().ifPresent(problem -> problems.add(user + ": " + problem));
      StoredLabel label =
          user.hasLabelPerSession()
              ? null
              : labels.computeIfAbsent(user.name(), name -> new StoredLabel(host, name));
      for (String digest : Set.copyOf(file.digests())) {
        Caller other =
            next.put(digest, new Caller(StoredLabel.PREFIX + user.name(), file, user, label));
        if (other != null) {
          ambiguous.add(digest);
          problems.add(
              "%s has the same token as %s, so that token is refused. Give each its own: openssl rand -hex 32 > %s"
                  .formatted(user, other.name(), user.tokenFile()));
        }
      }
    }
    next.keySet().removeAll(ambiguous);
    replaceWith(next);
  }

  private void addToken(Map<String, Caller> callers, String digest, @Nullable TokenFile source) {
    int number = numbers.computeIfAbsent(digest, any -> ++lastNumber);
    callers.putIfAbsent(digest, new Caller("http-token-" + number, source, null, null));
  }

  private void replaceWith(Map<String, Caller> next) {
    List<Caller> changed = new ArrayList<>();
    byToken.forEach(
        (digest, old) -> {
          Caller newer = next.get(digest);
          if (newer == null || !old.isSameAs(newer)) {
            old.remove();
            changed.add(old);
            operator.accept(
                "a token of " + old.name() + " is no longer accepted, and its sessions end");
          } else {
            next.put(digest, old);
            if (old.takeToolsOf(newer)) {
              changed.add(old);
            }
          }
        });
    byToken = next;
    if (!needsToken() && (users.isPresent() || tokenFile != null || !fixedTokens.isEmpty())) {
      anonymous.remove();
      changed.add(anonymous);
    }
    changed.forEach(caller -> listeners.forEach(listener -> listener.accept(caller)));
  }
}
