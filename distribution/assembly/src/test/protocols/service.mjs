// A gRPC service whose messages are plain text. Each reply repeats the caller's authorization.
const text = { toBytes: (value) => Buffer.from(value), fromBytes: (bytes) => bytes.toString() };
const method = (name, streams) => ({
  path: "/test.Echo/" + name,
  requestStream: streams,
  responseStream: streams,
  requestSerialize: text.toBytes,
  requestDeserialize: text.fromBytes,
  responseSerialize: text.toBytes,
  responseDeserialize: text.fromBytes,
});
export const service = { read: method("Read", false), write: method("Write", false), chat: method("Chat", true) };
