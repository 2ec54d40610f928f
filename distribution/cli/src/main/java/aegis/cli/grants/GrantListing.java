package aegis.cli.grants;

import aegis.cli.terminal.ControlCodes;
import java.io.PrintStream;
import java.util.List;
import java.util.stream.Collectors;

/** Prints missing grants so that they can be pasted. A dangerous one stays out of those lines. */
public final class GrantListing {
  private GrantListing() {}

  public static void print(List<MissingGrant> grants, PrintStream out) {
    List<MissingGrant> safe = grants.stream().filter(grant -> grant.danger().isEmpty()).toList();
    if (!safe.isEmpty()) {
      out.println("As flags:");
      line(out, safe.stream().map(MissingGrant::asFlag).collect(Collectors.joining(" ")));
      out.println("In a config:");
      for (MissingGrant.Key key : MissingGrant.Key.values()) {
        List<String> targets = targets(safe, key);
        if (!targets.isEmpty()) {
          line(out, key + ": " + Quoting.listForConfig(targets));
        }
      }
    }
    if (safe.size() < grants.size()) {
      out.println("Dangerous to grant:");
      for (MissingGrant grant : grants) {
        grant.danger().ifPresent(reason -> line(out, grant.asFlag() + "  # " + reason));
      }
    }
  }

  public static List<String> targets(List<MissingGrant> grants, MissingGrant.Key key) {
    return grants.stream().filter(grant -> grant.key() == key).map(MissingGrant::target).toList();
  }

  private static void line(PrintStream out, String text) {
    out.println("  " + ControlCodes.escape(text));
  }
}
