package aegis.mcp.transport;

import aegis.mcp.wire.RpcException;

/** Rejects an HTTP request with a status and a JSON-RPC error. */
final class HttpRejection extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final int status;
  final RpcException error;

  HttpRejection(int status, RpcException error) {
    super(error.getMessage(), null, false, false);
    this.status = status;
    this.error = error;
  }

  static HttpRejection unauthorized() {
    return new HttpRejection(401, "The gateway needs its token, as Authorization: Bearer TOKEN");
  }

  HttpRejection(int status, String why) {
    this(status, new RpcException(RpcException.INVALID_REQUEST, why));
  }
}
