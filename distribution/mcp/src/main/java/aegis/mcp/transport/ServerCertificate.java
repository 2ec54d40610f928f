package aegis.mcp.transport;

import aegis.host.config.ConfigException;
import aegis.mcp.files.FileVersion;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** The gateway's TLS certificate. A renewed one is taken up without a restart. */
public final class ServerCertificate extends X509ExtendedKeyManager {
  private final Path certificateFile;
  private final Path keyFile;
  private final Consumer<String> operator;
  private final Runnable onChange;

  /** An alias is an index here, so that a handshake gets the chain and the key of one version. */
  private final List<PemIdentity> versions = new CopyOnWriteArrayList<>();

  private List<FileVersion> read;

  /** Reads the files, or throws {@link ConfigException}. */
  public ServerCertificate(
      Path certificateFile, Path keyFile, Consumer<String> operator, Runnable onChange) {
    this.onChange = onChange;
    this.certificateFile = certificateFile;
    this.keyFile = keyFile;
    this.operator = operator;
    read = fileVersions();
    versions.add(PemIdentity.read(certificateFile, keyFile));
  }

  private List<FileVersion> fileVersions() {
    return List.of(FileVersion.of(certificateFile), FileVersion.of(keyFile));
  }

  SSLContext context() {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(new KeyManager[] {this}, new TrustManager[0], null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JVM has no TLS", e);
    }
  }

  /** Reads the files again if they have changed. Only one thread may call this. */
  void refresh() {
    List<FileVersion> now = fileVersions();
    if (!now.equals(read)) {
      read = now;
      onChange.run();
      try {
        versions.add(PemIdentity.read(certificateFile, keyFile));
        operator.accept("took up the new certificate in " + certificateFile);
      } catch (ConfigException e) {
        operator.accept(e.getMessage() + ". Until then, the previous certificate stays in use");
      }
    }
  }

  @Override
  public @Nullable String chooseEngineServerAlias(
      String keyType, Principal @Nullable [] issuers, @Nullable SSLEngine engine) {
    int latest = versions.size() - 1;
    return versions.get(latest).key().getAlgorithm().equals(keyType)
        ? Integer.toString(latest)
        : null;
  }

  @Override
  public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
    return chooseEngineServerAlias(keyType, issuers, null);
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return versions.get(Integer.parseInt(alias)).chain().toArray(X509Certificate[]::new);
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    return versions.get(Integer.parseInt(alias)).key();
  }

  @Override
  public String[] getServerAliases(String keyType, Principal[] issuers) {
    return Stream.ofNullable(chooseEngineServerAlias(keyType, issuers, null))
        .toArray(String[]::new);
  }

  @Override
  public String[] getClientAliases(String keyType, Principal[] issuers) {
    return new String[0];
  }

  @Override
  public @Nullable String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
    return null;
  }
}
