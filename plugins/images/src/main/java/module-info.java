import org.jspecify.annotations.NullMarked;

/** The store of container images. A host finds it by itself, so it exports nothing. */
@NullMarked
@SuppressWarnings("requires-automatic") // Jib and its HTTP client have no module descriptors.
module aegis.images {
  requires aegis.api;
  requires static org.jspecify;
  requires com.fasterxml.jackson.databind;
  requires com.github.luben.zstd_jni;
  requires com.google.api.client;
  requires com.google.api.client.http.apache.v2;
  requires com.google.cloud.tools.jib;
  requires org.apache.commons.compress;
  requires org.apache.commons.io;
  requires org.apache.httpcomponents.httpclient;
  requires org.apache.httpcomponents.httpcore;

  provides aegis.spi.ImageStore.Provider with
      aegis.images.FolderStoreProvider;
}
