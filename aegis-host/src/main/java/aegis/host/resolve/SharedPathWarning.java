package aegis.host.resolve;

import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects the tags that one path loses, and words them as one warning of bounded length. */
final class SharedPathWarning {
  static final int MAX_NAMES = 5;

  private final Path path;
  private final Set<String> secrecy = new LinkedHashSet<>();
  private final Set<String> taints = new LinkedHashSet<>();
  private final Set<Tool> sources = new LinkedHashSet<>();
  private final Set<Tool> readers = new LinkedHashSet<>();
  private @Nullable String text;

  SharedPathWarning(Path path) {
    this.path = path;
  }

  void add(Tool source, Tool reader, String tag, boolean isTaint) {
    keep(sources, source);
    keep(readers, reader);
    keep(isTaint ? taints : secrecy, tag);
  }

  /** Keeps one more than is named, which shows that there are others. */
  private static <T> void keep(Set<T> kept, T item) {
    if (kept.size() <= MAX_NAMES) {
      kept.add(item);
    }
  }

  static String listed(Collection<?> items) {
    List<String> names = items.stream().limit(MAX_NAMES).map(Object::toString).toList();
    return String.join(", ", names) + (items.size() > MAX_NAMES ? " and others" : "");
  }

  /** Returns the warning. Nothing may be added afterwards. */
  String text() {
    if (text == null) {
      List<String> kinds = new ArrayList<>();
      List<String> keys = new ArrayList<>();
      if (!secrecy.isEmpty()) {
        kinds.add("tagged " + listed(secrecy));
        keys.add("secrecy");
      }
      if (!taints.isEmpty()) {
        kinds.add("tainted " + listed(taints));
        keys.add("taints");
      }
      text =
          ("data %s can reach %s through the shared path %s, and would come out without its tag."
                  + " It comes from %s. Grant separate paths, or add the tag to the %s of each tool"
                  + " that it can reach")
              .formatted(
                  String.join(" or ", kinds),
                  listed(readers),
                  path,
                  listed(sources),
                  String.join(" or ", keys));
    }
    return text;
  }
}
