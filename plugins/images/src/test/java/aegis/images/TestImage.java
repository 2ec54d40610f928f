package aegis.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.images.format.Digests;
import aegis.images.format.ImageConfig;
import com.github.luben.zstd.Zstd;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.zip.GZIPOutputStream;

/** An image as a registry or an archive holds it. The layers alternate between gzip and zstd. */
final class TestImage {
  final Map<String, byte[]> blobs = new LinkedHashMap<>();
  final List<String> layerBlobs = new ArrayList<>();
  final String manifest;
  final String index;

  private final List<byte[]> layers = new ArrayList<>();
  private final byte[] config;

  TestImage(TestLayer... parts) throws IOException {
    this("{}", parts);
  }

  TestImage(String settings, TestLayer... parts) throws IOException {
    StringJoiner digests = new StringJoiner(",");
    StringJoiner descriptors = new StringJoiner(",");
    for (TestLayer part : parts) {
      byte[] layer = part.bytes();
      byte[] packed = layers.size() % 2 == 0 ? gzip(layer) : Zstd.compress(layer);
      layers.add(layer);
      layerBlobs.add(store(packed));
      digests.add('"' + Digests.of(layer) + '"');
      descriptors.add("{" + fields(Digests.of(packed)) + "}");
    }
    config =
        json(
            "{'os':'linux','architecture':'%s','config':%s,'rootfs':{'diff_ids':[%s]}}",
            ImageConfig.ARCHITECTURE, settings, digests);
    manifest =
        store(
            json(
                "{'schemaVersion':2,'config':{%s},'layers':[%s]}",
                fields(store(config)), descriptors));
    index =
        store(
            json(
                "{'schemaVersion':2,'manifests':[{%s,'platform':{'os':'windows','architecture':'%s'}},{%s,'platform':{'os':'linux','architecture':'%2$s'}}]}",
                fields(store(json("{}"))), ImageConfig.ARCHITECTURE, fields(manifest)));
  }

  @SuppressWarnings("AnnotateFormatMethod")
  static byte[] json(String format, Object... values) {
    return String.format(format, values).replace('\'', '"').getBytes(UTF_8);
  }

  static byte[] gzip(byte[] content) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(content);
    }
    return packed.toByteArray();
  }

  private String store(byte[] blob) {
    blobs.put(Digests.of(blob), blob);
    return Digests.of(blob);
  }

  private String fields(String digest) {
    return "'digest':'%s','size':%d".formatted(digest, blobs.get(digest).length);
  }

  byte[] ociArchive(String name) throws IOException {
    TestLayer archive = new TestLayer();
    for (Map.Entry<String, byte[]> blob : blobs.entrySet()) {
      archive.file("./blobs/sha256/" + Digests.hex(blob.getKey()), blob.getValue());
    }
    String annotations = "'annotations':{'io.containerd.image.name':'" + name + "'}";
    return archive
        .file("index.json", json("{'manifests':[{%s,%s}]}", fields(index), annotations))
        .bytes();
  }

  byte[] dockerArchive(String name) throws IOException {
    TestLayer archive = new TestLayer().file("config.json", config);
    StringJoiner files = new StringJoiner(",");
    for (int number = 0; number < layers.size(); number++) {
      archive
          .file(number + ".tar", layers.get(number))
          .link(number + "/layer.tar", "../" + number + ".tar");
      files.add("'" + number + "/layer.tar'");
    }
    return archive
        .file(
            "manifest.json",
            json("[{'Config':'config.json','RepoTags':['%s'],'Layers':[%s]}]", name, files))
        .bytes();
  }
}
