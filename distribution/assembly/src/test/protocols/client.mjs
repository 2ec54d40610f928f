// Uses TOKEN with one of the servers, and prints what it got. Arguments: the protocol and the port.
import grpc from "@grpc/grpc-js";
import { on, once } from "node:events";
import http2 from "node:http2";
import WebSocket from "ws";
import { service } from "./service.mjs";

const [protocol, port] = process.argv.slice(2);
const authorization = "Bearer " + process.env.TOKEN;
const large = "x".repeat(300_000);

async function webSocket() {
  const socket = new WebSocket(`${protocol}://localhost:${port}/read`, { headers: { authorization } });
  socket.on("ping", (data) => console.log("ping " + data));
  const messages = on(socket, "message");
  console.log("first " + (await messages.next()).value[0]);
  socket.send(large);
  console.log("second " + String((await messages.next()).value[0]).replace(large, "large "));
  socket.close();
  await once(socket, "close");
}

async function frames() {
  const session = http2.connect(`${protocol === "h2" ? "https" : "http"}://localhost:${port}`);
  async function post(path) {
    const stream = session.request({ ":method": "POST", ":path": path, authorization }).end(large);
    stream.on("trailers", ({ last }) => console.log("trailer " + last));
    const [headers] = await once(stream, "response");
    if (headers[":status"] !== 200) return console.log(headers[":status"] + " " + headers["aegis-reason"]);
    console.log("header " + headers.echo);
    console.log("body " + Buffer.concat(await stream.toArray()).toString().replace(large, " large"));
  }
  await post("/write");
  await Promise.all([post("/read"), post("/read")]);
  session.destroy();
}

async function rpc() {
  const credentials = protocol === "grpcs" ? grpc.credentials.createSsl() : grpc.credentials.createInsecure();
  const client = new (grpc.makeGenericClientConstructor(service))(`localhost:${port}`, credentials);
  const metadata = grpc.Metadata.fromHttp2Headers({ authorization });
  for (const name of ["write", "read"]) {
    const said = await new Promise((done) => client[name]("hello", metadata, (error, reply) => done(error?.message ?? reply)));
    console.log(name + " " + said);
  }
  // Each reply must arrive whole before the next request is sent.
  const chat = client.chat(metadata);
  const replies = on(chat, "data");
  for (const word of ["one", "two"]) {
    chat.write(word);
    console.log((await replies.next()).value[0]);
  }
  chat.end();
  await once(chat, "status");
  client.close();
}

await (protocol.startsWith("ws") ? webSocket : protocol.startsWith("h2") ? frames : rpc)();
