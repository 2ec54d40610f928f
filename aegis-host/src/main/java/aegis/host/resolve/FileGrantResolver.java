package aegis.host.resolve;

import aegis.host.config.Tool;
import aegis.host.resolve.FileView.Access;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Checks a tool's file grants, hidden paths and working directory against this machine. */
final class FileGrantResolver {
  /** These give control of the machine, so they cannot be granted as files. */
  private static final List<String> KERNEL = List.of("/proc", "/sys", "/dev");

  private FileGrantResolver() {}

  static List<Access> resolve(Tool tool) {
    List<Access> grants = new ArrayList<>();
    for (int i = 0; i < tool.readable().size(); i++) {
      grants.add(grant(tool, "read." + i, tool.readable().get(i), false));
    }
    for (int i = 0; i < tool.writable().size(); i++) {
      grants.add(grant(tool, "write." + i, tool.writable().get(i), true));
    }
    List<Path> staged = tool.workspace().staged();
    for (int i = 0; i < staged.size(); i++) {
      grants.add(new Access(staged.get(i), folder(tool, "stage." + i, staged.get(i)), true));
    }
    tool.home().ifPresent(path -> grants.add(new Access(path, folder(tool, "home", path), true)));
    return List.copyOf(grants);
  }

  private static Access grant(Tool tool, String key, Path path, boolean writable) {
    return new Access(path, resolvedPath(tool, key, path), writable);
  }

  /** Returns the key of the grant that {@link #resolve} put at this index. */
  private static String keyOf(Tool tool, int index) {
    int write = index - tool.readable().size();
    int stage = write - tool.writable().size();
    if (stage < 0) {
      return write < 0 ? "read." + index : "write." + write;
    }
    return stage < tool.workspace().staged().size() ? "stage." + stage : "home";
  }

  /** Returns the real paths of the staged folders. No other write grant may overlap one. */
  static List<Path> staged(Tool tool, FileView view, Path state) {
    List<Path> staged = new ArrayList<>();
    int first = tool.readable().size() + tool.writable().size();
    for (int index = first; index < first + tool.workspace().staged().size(); index++) {
      Path folder = view.grants().get(index).path();
      if (state.startsWith(folder)) {
        throw ToolErrors.about(
            tool,
            keyOf(tool, index),
            "stage: %s holds Aegis's state folder, where its changes would be kept. Stage less, or set AEGIS_STATE"
                .formatted(folder));
      }
      for (int other = 0; other < view.grants().size(); other++) {
        Access grant = view.grants().get(other);
        boolean overlaps = grant.path().startsWith(folder) || folder.startsWith(grant.path());
        if (other != index && grant.writable() && overlaps) {
          throw ToolErrors.about(
              tool,
              keyOf(tool, index),
              "stage: %s overlaps %s: %s. Keep only one of the two"
                  .formatted(folder, settingOf(keyOf(tool, other)), grant.path()));
        }
      }
      staged.add(folder);
    }
    return List.copyOf(staged);
  }

  /** Refuses a grant of anything in the folder that the host keeps from all tools. */
  static void refuseInside(Tool tool, FileView view, Path closed) {
    for (int i = 0; i < view.grants().size(); i++) {
      if (view.grants().get(i).path().startsWith(closed)) {
        String key = keyOf(tool, i);
        throw ToolErrors.about(
            tool,
            key,
            "%s: %s holds the workspaces, which no tool may see. Grant another path"
                .formatted(settingOf(key), closed));
      }
    }
  }

  private static String settingOf(String key) {
    return key.split("\\.", 2)[0];
  }

  /** Returns the real path of the working directory. */
  static Path cwd(Tool tool) {
    if (ToolImage.startsInImage(tool)) {
      return tool.cwd().normalize();
    }
    if (!tool.cwd().equals(tool.directory())) {
      return folder(tool, "cwd", tool.cwd()).real();
    }
    return ResolvedPath.ifAny(tool.directory())
        .filter(ResolvedPath::isDirectory)
        .map(ResolvedPath::real)
        .orElseThrow(
            () ->
                ToolErrors.about(
                    tool,
                    "",
                    "the working directory %s is gone, or closed to this user. Start in another"
                        .formatted(tool.directory())));
  }

  private static ResolvedPath folder(Tool tool, String key, Path path) {
    ResolvedPath resolved =
        key.equals("cwd") && isRoot(path)
            ? existing(tool, key, path)
            : resolvedPath(tool, key, path);
    if (!resolved.isDirectory()) {
      throw ToolErrors.about(tool, key, key + ": " + path + " is a file. Name a folder");
    }
    if (!Files.isExecutable(resolved.real())) {
      throw ToolErrors.about(
          tool, key, key + ": " + path + " is closed to this user. Check its mode");
    }
    return resolved;
  }

  private static boolean isRoot(Path path) {
    return path.normalize().getNameCount() == 0;
  }

  /** Returns the real paths to hide. Each must lie inside a grant, and hold nothing in use. */
  static List<Path> hidden(Tool tool, FileView view, Path cwd) {
    List<Path> hidden = new ArrayList<>();
    for (Path path : tool.hidden()) {
      String key = "hide." + hidden.size();
      ResolvedPath resolved = existing(tool, key, path);
      Optional<String> fault = whyNotHideable(resolved, view, cwd);
      if (fault.isPresent()) {
        throw ToolErrors.about(tool, key, "hide: " + path + " " + fault.get());
      }
      hidden.add(resolved.real());
    }
    return hidden;
  }

  private static Optional<String> whyNotHideable(ResolvedPath resolved, FileView view, Path cwd) {
    Path real = resolved.real();
    if (view.innermostGrant(real).isEmpty()) {
      return Optional.of(
          (resolved.links().isEmpty() ? "is" : "leads to " + real + ", which is")
              + " in no grant, so there is nothing to hide. Correct the path, or leave it out");
    }
    if (view.changeableLink(resolved).isPresent()) {
      return Optional.of(
          "has a link that the tool could point elsewhere. Hide " + real + " instead");
    }
    if (cwd.startsWith(real)) {
      return Optional.of("holds the working directory. Hide less, or work in another folder");
    }
    return view.grants().stream()
        .filter(grant -> grant.path().startsWith(real))
        .findFirst()
        .map(grant -> "would hide the grant of " + grant.path() + ". Keep only one of the two");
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
        String key = keyOf(tool, i);
        throw ToolErrors.about(
            tool,
            key,
            "%s: %s is a link that the tool could point at any file of yours. If you mean %s, grant that instead"
                .formatted(settingOf(key), link.get(), grant.path()));
      }
    }
  }

  private static ResolvedPath existing(Tool tool, String key, Path path) {
    String subject = settingOf(key) + ": " + path;
    try {
      return ResolvedPath.to(path);
    } catch (NoSuchFileException e) {
      throw ToolErrors.about(tool, key, subject + " does not exist. " + fixForMissing(path));
    } catch (AccessDeniedException e) {
      throw ToolErrors.about(
          tool, key, subject + " is closed to this user at " + e.getFile() + ". Check the modes");
    } catch (IOException e) {
      throw ToolErrors.about(
          tool, key, subject + " cannot be followed (" + e.getMessage() + "). Correct the path");
    }
  }

  private static ResolvedPath resolvedPath(Tool tool, String key, Path path) {
    String subject = settingOf(key) + ": " + path;
    ResolvedPath resolvedPath = existing(tool, key, path);
    Path real = resolvedPath.real();
    boolean sharedMemory = real.startsWith("/dev/shm") && real.getNameCount() > 2;
    if (real.getNameCount() == 0 || (!sharedMemory && KERNEL.stream().anyMatch(real::startsWith))) {
      throw ToolErrors.about(
          tool,
          key,
          subject
              + (key.equals("cwd")
                  ? " belongs to the machine's kernel. Name an ordinary folder"
                  : " would hand over the machine's /proc, /sys or /dev. Grant ordinary folders"));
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
      return "Wildcards and variables are not expanded; give each path by its name";
    }
    if (text.contains(", ")) {
      return "If these are several paths, write a list, as in [a, b]";
    }
    return text.contains("\\") ? "Write / between folders" : "Create it, or correct the path";
  }
}
