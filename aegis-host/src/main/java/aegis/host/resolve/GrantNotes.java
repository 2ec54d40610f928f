package aegis.host.resolve;

import static java.util.Objects.requireNonNull;

import aegis.host.config.Secret;
import aegis.host.config.Tool;
import aegis.host.network.Credential;
import aegis.spi.Endpoint;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Explains the grants that allow less than their author may expect. */
final class GrantNotes {
  private static final int MAX_FILE_NOTES = 3;

  private static final Map<Integer, String> OTHER_PROTOCOLS =
      Map.of(
          22,
          "SSH",
          25,
          "SMTP",
          587,
          "SMTP",
          993,
          "IMAP",
          1433,
          "SQL Server",
          3306,
          "MySQL",
          5432,
          "PostgreSQL",
          6379,
          "Redis",
          27017,
          "MongoDB");

  private GrantNotes() {}

  static List<String> of(Tool tool, FileView view) {
    List<String> notes = new ArrayList<>();
    view.grants().stream()
        .filter(grant -> grant.writable() && !grant.resolvedPath().isDirectory())
        .map(FileView.Access::path)
        .filter(file -> !view.isWritable(requireNonNull(file.getParent())))
        .limit(MAX_FILE_NOTES)
        .forEach(file -> notes.add(singleFile(tool, file)));
    for (Secret secret : tool.secrets()) {
      for (Endpoint endpoint : tool.network()) {
        String protocol = OTHER_PROTOCOLS.get(endpoint.port());
        if (protocol != null && new Credential(secret, "").meets(endpoint)) {
          notes.add(
              "secrets work for HTTP only, and %s is the port of %s. There, give the tool %s by env instead"
                  .formatted(endpoint, protocol, secret.name()));
        }
      }
    }
    return notes;
  }

  private static String singleFile(Tool tool, Path file) {
    return ("%s can be written, but not replaced, and no file can be made beside it, as sed -i and"
            + " editors do. To allow that, add %s")
        .formatted(
            file,
            tool.source().isPresent()
                ? file.getParent() + " to the tool's write list"
                : "--write " + file.getParent());
  }
}
