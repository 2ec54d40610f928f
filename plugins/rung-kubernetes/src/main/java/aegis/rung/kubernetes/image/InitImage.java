package aegis.rung.kubernetes.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.init.PodInit;
import aegis.linux.ContentDigest;
import aegis.linux.CurrentProcess;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The image that holds the init and the connector, and nothing else. */
public final class InitImage {
  /** The command that writes the archive, for messages. */
  public static final String COMMAND = "java -jar plugins/aegis-rung-kubernetes-*.jar init.tar";

  private final byte[] init;
  private final byte[] connector;

  private InitImage(byte[] init, byte[] connector) {
    this.init = init;
    this.connector = connector;
  }

  public static InitImage ofThisBuild() throws RungException {
    String machine = CurrentProcess.machine();
    try (InputStream init = PodInit.program();
        InputStream connector =
            InitImage.class.getResourceAsStream("/META-INF/connector/connector-" + machine)) {
      if (init == null || connector == null) {
        throw new RungException(
            "this build has no init for " + machine, "Build Aegis on this machine");
      }
      return new InitImage(init.readAllBytes(), connector.readAllBytes());
    } catch (IOException e) {
      throw new RungException(
          "the init cannot be read: " + e, "Copy the plugins in again, whole", e);
    }
  }

  /** Returns this machine's kind, as images and node labels spell it. */
  public static String architecture() {
    return CurrentProcess.machine().equals("aarch64") ? "arm64" : "amd64";
  }

  /**
   * Returns the name in the archive. Its tag changes with the programs, so no node has a stale one.
   */
  public String name() {
    return "localhost/aegis-init:" + ContentDigest.of(init, connector);
  }

  /**
   * Returns the image in the format of {@code docker save}. The same build gives the same bytes.
   */
  public byte[] archive() {
    byte[] layer = new TarWriter().add("init", init).add("connector", connector).finish();
    String config =
        """
        {"architecture":"%s","os":"linux","config":{},\
        "rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}\
        """
            .formatted(architecture(), sha256(layer));
    String manifest =
        """
        [{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]\
        """
            .formatted(name());
    return new TarWriter()
        .add("manifest.json", manifest.getBytes(UTF_8))
        .add("config.json", config.getBytes(UTF_8))
        .add("layer.tar", layer)
        .finish();
  }

  private static String sha256(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }
}
