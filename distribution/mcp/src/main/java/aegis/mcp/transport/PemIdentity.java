package aegis.mcp.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import aegis.host.config.ConfigException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A certificate chain and its private key, read from PEM files. */
record PemIdentity(List<X509Certificate> chain, PrivateKey key) {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);
  private static final int MAX_BYTES = 1 << 20;
  private static final int SEQUENCE = 0x30;
  private static final int OCTET_STRING = 0x04;
  private static final byte[] VERSION_ZERO = {2, 1, 0};

  private record Block(String type, String text) {
    byte[] bytes() {
      return Base64.getMimeDecoder().decode(text);
    }
  }

  /** Throws {@link ConfigException} unless the key is that of the first certificate. */
  static PemIdentity read(Path certificateFile, Path keyFile) {
    List<X509Certificate> chain = certificates(certificateFile);
    Block block =
        blocks(keyFile).stream()
            .filter(each -> each.type().endsWith("PRIVATE KEY"))
            .findFirst()
            .orElseThrow(
                () ->
                    new ConfigException(
                        keyFile + " holds no private key in PEM. Name one with --tls-key"));
    if (block.type().startsWith("ENCRYPTED") || block.text().contains("Proc-Type:")) {
      throw new ConfigException(
          keyFile
              + " is encrypted. Make a plain copy: openssl pkey -in "
              + keyFile
              + " -out key.pem");
    }
    PublicKey publicKey = chain.get(0).getPublicKey();
    String mismatch =
        keyFile
            + " does not hold the key of the first certificate in "
            + certificateFile
            + ". Name the matching pair";
    try {
      byte[] pkcs8 =
          block.type().equals("PRIVATE KEY") ? block.bytes() : asPkcs8(block.bytes(), publicKey);
      PrivateKey key =
          KeyFactory.getInstance(publicKey.getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
      if (!isPair(key, publicKey)) {
        throw new ConfigException(mismatch);
      }
      return new PemIdentity(chain, key);
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new ConfigException(mismatch, e);
    }
  }

  private static List<X509Certificate> certificates(Path file) {
    List<X509Certificate> chain = new ArrayList<>();
    try {
      for (Block block : blocks(file)) {
        if (block.type().equals("CERTIFICATE")) {
          chain.add(
              (X509Certificate)
                  CertificateFactory.getInstance("X.509")
                      .generateCertificate(new ByteArrayInputStream(block.bytes())));
        }
      }
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new ConfigException(file + " holds a damaged certificate. Copy it again", e);
    }
    if (chain.isEmpty()) {
      throw new ConfigException(
          file
              + " holds no certificate. Name a PEM file, in ASCII, that has a line BEGIN"
              + " CERTIFICATE");
    }
    return chain;
  }

  private static List<Block> blocks(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return BLOCK
          .matcher(new String(in.readNBytes(MAX_BYTES), ISO_8859_1))
          .results()
          .map(found -> new Block(found.group(1), found.group(2)))
          .toList();
    } catch (IOException e) {
      throw new ConfigException(
          file + " is missing, or closed to this user. Check its path and mode", e);
    }
  }

  /** Java reads only PKCS #8, which is an RSA or EC key after the identifier of its algorithm. */
  private static byte[] asPkcs8(byte[] key, PublicKey publicKey) {
    byte[] encoded = publicKey.getEncoded();
    int start = 2 + (encoded[1] < 0 ? encoded[1] & 0x7f : 0);
    byte[] algorithm = Arrays.copyOfRange(encoded, start, start + 2 + encoded[start + 1]);
    return der(SEQUENCE, VERSION_ZERO, algorithm, der(OCTET_STRING, key));
  }

  private static byte[] der(int tag, byte[]... parts) {
    int length = Stream.of(parts).mapToInt(part -> part.length).sum();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(tag);
    if (length > 0xff) {
      out.write(0x82);
      out.write(length >> 8);
    } else if (length > 0x7f) {
      out.write(0x81);
    }
    out.write(length);
    Stream.of(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }

  private static boolean isPair(PrivateKey key, PublicKey publicKey)
      throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    signature.initSign(key);
    signature.update(VERSION_ZERO);
    byte[] signed = signature.sign();
    signature.initVerify(publicKey);
    signature.update(VERSION_ZERO);
    return signature.verify(signed);
  }
}
