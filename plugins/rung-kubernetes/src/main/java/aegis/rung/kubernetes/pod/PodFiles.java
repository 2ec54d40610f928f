package aegis.rung.kubernetes.pod;

import static java.util.Objects.requireNonNull;

import aegis.rung.kubernetes.files.Download;
import aegis.rung.kubernetes.files.GrantedTree;
import aegis.rung.kubernetes.files.Upload;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.spi.SandboxSpec;
import aegis.spi.Volume;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The files of one pod. A tool's writes to its grants count only if it completes, or reaches a
 * checkpoint. Its volumes are also saved after a kill, as if they had been on the host all along.
 */
final class PodFiles {
  private final GrantedTree grantedTree;
  private final GrantedTree volumeTree;
  private final long maxBytes;
  private final RungContext context;
  private volatile boolean dropsGrants;

  // The monitor guards these, and is held for a whole transfer.
  private @Nullable Upload grants;
  private @Nullable Upload volumes;
  private boolean hasToolEnded;

  /** A transfer has failed, so the pod takes files for sent that the host does not have. */
  private boolean isOutOfStep;

  PodFiles(SandboxSpec spec, long maxBytes, RungContext context) throws RungException {
    for (Volume volume : spec.volumes()) {
      if (volume.kind() != Volume.Kind.PRIVATE && volume.kind() != Volume.Kind.COPY) {
        throw new RungException(
            "a pod cannot have an overlay at " + volume.path(), "Give it a copy of that folder");
      }
    }
    grantedTree = GrantedTree.ofGrants(spec);
    volumeTree = GrantedTree.ofVolumes(spec);
    this.maxBytes = maxBytes;
    this.context = context;
  }

  List<GrantedTree> trees() {
    return List.of(grantedTree, volumeTree);
  }

  boolean hasVolumes() {
    return volumeTree.hasWritable();
  }

  synchronized void upload(PodTransport pod) throws IOException {
    grants = Upload.scan(grantedTree, maxBytes);
    volumes = Upload.scan(volumeTree, maxBytes);
    for (Upload each : List.of(grants, volumes)) {
      each.send(
          message -> {
            context.progress("");
            pod.send(message);
          });
    }
  }

  /** Keeps a checkpoint that is under way from changing a grant. It waits for nothing. */
  void dropGrants() {
    dropsGrants = true;
  }

  /** Saves what the running tool has written, and returns the paths that met a conflict. */
  synchronized List<Path> checkpoint(PodTransport pod) throws IOException, RungException {
    if (isOutOfStep) {
      throw new IOException("an earlier transfer has failed");
    }
    List<Path> conflicts = new ArrayList<>();
    if (!hasToolEnded) {
      conflicts.addAll(save(requireNonNull(volumes), pod, () -> true));
      conflicts.addAll(save(requireNonNull(grants), pod, () -> !dropsGrants));
    }
    return conflicts;
  }

  /** Waits for a checkpoint, and saves the volumes for the last time. The tool must be dead. */
  synchronized void finish(PodTransport pod) throws IOException, RungException {
    hasToolEnded = true;
    if (!isOutOfStep && pod.isConnected()) {
      save(requireNonNull(volumes), pod, () -> true);
    }
  }

  private List<Path> save(Upload files, PodTransport pod, BooleanSupplier isWanted)
      throws IOException, RungException {
    if (!files.tree().hasWritable()) {
      return List.of();
    }
    isOutOfStep = true;
    try (Download download = new Download(files, context.cache())) {
      pod.collect(download);
      List<Path> conflicts = isWanted.getAsBoolean() ? download.applyAsCheckpoint() : List.of();
      isOutOfStep = false;
      return conflicts;
    }
  }

  /** Applies a completed tool's writes to its grants. */
  synchronized void commit(PodTransport pod) throws IOException, RungException {
    if (isOutOfStep) {
      throw new IOException("an earlier transfer has failed");
    }
    if (grantedTree.hasWritable()) {
      try (Download download = new Download(requireNonNull(grants), context.cache())) {
        pod.collect(download);
        download.apply();
      }
    }
  }
}
