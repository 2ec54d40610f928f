import org.jspecify.annotations.NullMarked;

/** Lets tools use secrets that they never see. A host finds it by itself, so it exports nothing. */
@NullMarked
module aegis.secrets {
  requires aegis.api;
  requires static org.jspecify;
  requires io.netty.buffer;
  requires io.netty.codec;
  // The HTTP codec needs this to unpack replies, but does not bring it.
  requires io.netty.codec.compression;
  requires io.netty.codec.http;
  requires io.netty.codec.http2;
  requires io.netty.common;
  requires io.netty.transport;
  requires org.bouncycastle.pkix;
  requires org.bouncycastle.provider;

  provides aegis.spi.secrets.SecretInterceptor with
      aegis.secrets.HttpInterceptor;
}
