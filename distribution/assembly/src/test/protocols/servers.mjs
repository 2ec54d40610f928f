// Serves WebSocket, HTTP/2 and gRPC on loopback, each with and without TLS, and prints the ports.
// Every server says whether it got the real token, and repeats what it got.
import grpc from "@grpc/grpc-js";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { WebSocketServer } from "ws";
import { service } from "./service.mjs";

const tls = { key: readFileSync("key.pem"), cert: readFileSync("cert.pem") };
const verdict = (given) => `${given === "Bearer " + process.env.REAL_TOKEN ? "real" : "wrong"} ${given}`;
const listen = async (server) => (await once(server.listen(0, "127.0.0.1"), "listening")) && server.address().port;

function webSocket(server) {
  new WebSocketServer({ server, perMessageDeflate: true }).on("connection", (socket, { headers }) => {
    const answer = verdict(headers.authorization);
    socket.send(answer.slice(0, 18), { fin: false });
    socket.ping(answer);
    socket.send(answer.slice(18));
    socket.on("message", (message) => socket.send(message + answer));
  });
  return listen(server);
}

function frames(request, response) {
  const answer = verdict(request.headers.authorization);
  response.setHeader("echo", answer);
  response.addTrailers({ last: answer });
  response.write(answer.slice(0, 18));
  response.write(answer.slice(18));
  request.pipe(response);
}

function rpc(credentials) {
  const server = new grpc.Server();
  const of = (call) => verdict(call.metadata.get("authorization")[0]);
  const unary = (call, done) => done(null, of(call));
  const chat = (call) => call.on("data", (said) => call.write(`${said} ${of(call)}`)).on("end", () => call.end());
  server.addService(service, { read: unary, write: unary, chat });
  return new Promise((bound) => server.bindAsync("127.0.0.1:0", credentials, (_, port) => bound(port)));
}

const ports = {
  ws: await webSocket(http.createServer()),
  wss: await webSocket(https.createServer(tls)),
  h2c: await listen(http2.createServer(frames)),
  h2: await listen(http2.createSecureServer(tls, frames)),
  grpc: await rpc(grpc.ServerCredentials.createInsecure()),
  grpcs: await rpc(grpc.ServerCredentials.createSsl(null, [{ private_key: tls.key, cert_chain: tls.cert }])),
};
console.error(JSON.stringify(ports));
