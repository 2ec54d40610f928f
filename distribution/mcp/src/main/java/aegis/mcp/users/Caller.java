package aegis.mcp.users;

import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.ConfigException;
import aegis.host.config.User;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whoever presents one token, or needs none. Callers are compared by identity. */
public final class Caller {
  private final String name;
  private final @Nullable TokenFile source;
  private final @Nullable StoredLabel label;
  private volatile @Nullable User user;
  private volatile boolean removed;
  private @Nullable Conversation whole;

  Caller(
      String name, @Nullable TokenFile source, @Nullable User user, @Nullable StoredLabel label) {
    this.name = name;
    this.source = source;
    this.user = user;
    this.label = label;
  }

  /** Returns a caller who needs no token, and may use every tool. */
  public static Caller anonymous(String name) {
    return new Caller(name, null, null, null);
  }

  /** Returns a caller who may use every tool, and whose sessions are parts of this conversation. */
  public static Caller within(Conversation conversation) {
    Caller caller = anonymous(conversation.name());
    caller.whole = conversation;
    return caller;
  }

  /** Returns the start of the names of this caller's conversations. */
  public String name() {
    return name;
  }

  /** Returns the user's name, or an empty string if the caller is not among the config's users. */
  public String user() {
    User now = user;
    return now == null ? "" : now.name();
  }

  public boolean mayUse(String tool) {
    User now = user;
    return !removed && (now == null || now.mayUse(tool));
  }

  public boolean isRemoved() {
    return removed;
  }

  void remove() {
    removed = true;
  }

  boolean hasStaleToken() {
    return source != null && source.hasChanged();
  }

  /**
   * Tells whether a caller that was built from newer files is the same, but for the list of tools.
   */
  boolean isSameAs(Caller newer) {
    return name.equals(newer.name)
        && Objects.equals(source, newer.source)
        && Objects.equals(label, newer.label);
  }

  /** Takes the other's list of tools, and tells whether that differs. */
  boolean takeToolsOf(Caller newer) {
    User before = user;
    user = newer.user;
    return !Objects.equals(before, newer.user);
  }

  /** Starts the conversation of one session, which is a part of the user's if the label lasts. */
  public Conversation newConversation(Aegis host, String sessionName) {
    if (whole != null) {
      return whole.newPart();
    }
    return label == null
        ? host.newConversation(sessionName, user())
        : label.conversation().newPart();
  }

  /** Returns the label that lasts across this caller's sessions, if there is one. */
  public Optional<StoredLabel> storedLabel() {
    return Optional.ofNullable(label);
  }

  /** Stores a lasting label, or throws {@link ConfigException}. */
  public void saveLabel() {
    if (label != null) {
      label.save();
    }
  }
}
