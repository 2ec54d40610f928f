package aegis.host.resolve;

import aegis.host.config.Tool;
import aegis.host.resolve.FileView.Access;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Checks a tool's file grants against this machine. */
final class FileGrantResolver {
  /** These give control of the machine, so they cannot be granted as files. */
  private static final List<String> KERNEL = List.of("/proc", "/sys", "/dev");

  private FileGrantResolver() {}

  static List<Access> resolve(Tool tool) {
    List<Access> grants = new ArrayList<>();
    for (int i = 0; i < tool.readable().size(); i++) {
      grants.add(new Access(resolvedPath(tool, "read." + i, tool.readable().get(i)), false));
    }
    for (int i = 0; i < tool.writable().size(); i++) {
      grants.add(new Access(resolvedPath(tool, "write." + i, tool.writable().get(i)), true));
    }
    return List.copyOf(grants);
  }

  /**
   * Refuses a grant that adds authority through a link which the tool can write. One run could
   * otherwise choose any file of the user's for the next.
   */
  static void refuseRedirectable(Tool tool, FileView view) {
    FileView settled = view.withoutRedirectable();
    for (int i = 0; i < view.grants().size(); i++) {
      Access grant = view.grants().get(i);
      Optional<Path> link = view.changeableLink(grant.resolvedPath());
      boolean addsNothing =
          grant.writable() ? settled.isWritable(grant.path()) : settled.shows(grant.path());
      if (link.isPresent() && !addsNothing) {
        String list = grant.writable() ? "write" : "read";
        throw ToolErrors.about(
            tool,
            list + "." + (grant.writable() ? i - tool.readable().size() : i),
            "%s: %s is a link that the tool could point at any file of yours. If you mean %s, grant that instead"
                .formatted(list, link.get(), grant.path()));
      }
    }
  }

  private static ResolvedPath resolvedPath(Tool tool, String key, Path path) {
    String subject = key.substring(0, key.indexOf('.')) + ": " + path;
    ResolvedPath resolvedPath;
    try {
      resolvedPath = ResolvedPath.to(path);
    } catch (NoSuchFileException e) {
      throw ToolErrors.about(tool, key, subject + " does not exist. " + fixForMissing(path));
    } catch (AccessDeniedException e) {
      throw ToolErrors.about(
          tool, key, subject + " is closed to this user at " + e.getFile() + ". Check the modes");
    } catch (IOException e) {
      throw ToolErrors.about(
          tool, key, subject + " cannot be followed (" + e.getMessage() + "). Correct the path");
    }
    Path real = resolvedPath.real();
    boolean sharedMemory = real.startsWith("/dev/shm") && real.getNameCount() > 2;
    if (real.getNameCount() == 0 || (!sharedMemory && KERNEL.stream().anyMatch(real::startsWith))) {
      throw ToolErrors.about(
          tool,
          key,
          subject + " would hand over the machine's /proc, /sys or /dev. Grant ordinary folders");
    }
    if (!resolvedPath.isDirectory() && !resolvedPath.attributes().isRegularFile()) {
      throw ToolErrors.about(
          tool, key, subject + " is a socket, pipe or device. Grant only files and folders");
    }
    return resolvedPath;
  }

  private static String fixForMissing(Path path) {
    String text = path.toString();
    if (text.contains("*") || text.contains("$")) {
      return "Wildcards and variables are not expanded; grant the folder by its name";
    }
    if (text.contains(", ")) {
      return "If these are several paths, write a list, as in [a, b]";
    }
    return text.contains("\\") ? "Write / between folders" : "Create it, or correct the path";
  }
}
