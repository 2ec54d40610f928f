package aegis.mcp.importing;

import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.importing.EntryConverter.UnsupportedEntryException;
import aegis.mcp.wire.UntrustedText;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Converts a server that a client starts with Docker to a tool with an image. */
final class ImageConverter {
  private final DockerRun run;
  private final LocalFiles localFiles;
  private final GrantInference inference;
  private final ProposedTool proposal;

  /** The host's path for each of the container's, the longest first. */
  private final Map<String, Path> hostPaths = new TreeMap<>(Comparator.<String>reverseOrder());

  ImageConverter(DockerRun run, LocalFiles localFiles, GrantInference inference) {
    this.run = run;
    this.localFiles = localFiles;
    this.inference = inference;
    proposal = inference.proposal();
  }

  /**
   * Takes the entry's own variables, which are Docker's and reach the server only by {@code -e}.
   */
  void convert(Map<String, String> environment) throws UnsupportedEntryException {
    try {
      Tool.Builder unused = Tool.builder("image").image(run.image);
    } catch (ConfigException e) {
      throw new UnsupportedEntryException(
          "the word after Docker's options is not the name of an image");
    }
    proposal.settings.put("image", run.image);
    proposal.steps.add("fetch its image: aegis image pull " + run.image);
    run.mounts.forEach(this::mount);
    run.entrypoint.ifPresent(proposal.command::add);
    List<String> words = run.entrypoint.isPresent() ? proposal.command : proposal.args;
    String before = "";
    for (String word : run.arguments) {
      words.add(onHost(word).orElse(inference.withoutSecret(word, before)));
      before = word;
    }
    inference.noteRedactions();
    run.workdir.ifPresent(
        folder ->
            onHost(folder)
                .ifPresentOrElse(
                    path -> proposal.settings.put("cwd", path),
                    () -> run.ignoredOptions.add("--workdir")));
    run.variables.forEach(
        (name, given) -> {
          String value = given.orElse(environment.getOrDefault(name, "${" + name + "}"));
          onHost(value)
              .ifPresentOrElse(
                  path -> proposal.values.put(name, path), () -> inference.variable(name, value));
        });
    environment.keySet().stream()
        .filter(name -> !run.variables.containsKey(name))
        .forEach(name -> run.ignoredOptions.add("its variable " + name));
    if (!run.ignoredOptions.isEmpty()) {
      proposal.steps.add(
          "these were for Docker, and are not carried over: "
              + inference.redacted(String.join(", ", run.ignoredOptions)));
    }
    if (run.hasNetwork) {
      proposal.notes.add(
          "Docker gave it the whole network. Here it reaches only the hosts under network:");
    }
  }

  private void mount(DockerRun.Mount mount) {
    Optional<Path> source =
        localFiles.existing(mount.source()).filter(any -> mount.source().matches("(?s)[~./].*"));
    if (source.isEmpty() || !mount.target().startsWith("/")) {
      proposal.steps.add(
          "its mount at "
              + UntrustedText.quoted(mount.target())
              + " is left out, since that is no file or folder here. Grant a folder in its place");
      return;
    }
    (mount.isWritable() ? proposal.write : proposal.read).add(source.get().toString());
    String target = mount.target().replaceFirst("/+$", "");
    hostPaths.put(target, source.get());
    if (!source.get().toString().equals(target)) {
      proposal.notes.add(
          "It sees %s under that name, not as %s. Its arguments and variables were changed to match."
              .formatted(source.get(), mount.target()));
    }
  }

  /** Returns a word with its path as the host has it, if that lies in a mount. */
  private Optional<String> onHost(String word) {
    int start = word.startsWith("--") ? word.indexOf('=') + 1 : 0;
    String path = word.substring(start);
    return hostPaths.entrySet().stream()
        .filter(mount -> (path + "/").startsWith(mount.getKey() + "/") && path.startsWith("/"))
        .findFirst()
        .map(
            mount ->
                word.substring(0, start)
                    + mount.getValue()
                    + path.substring(mount.getKey().length()));
  }
}
