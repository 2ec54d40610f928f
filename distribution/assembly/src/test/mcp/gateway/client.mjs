// Drives npm's three servers through the gateway with the official client, and prints what it got.
// Arguments: the era, "legacy" or "modern"; then the gateway's URL, or its command.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [era, command, ...args] = process.argv.slice(2);
const patient = { timeout: 400_000 };
const client = new Client(
  { name: "aegis-test", version: "1" },
  {
    capabilities: { sampling: {}, roots: {} },
    versionNegotiation: { mode: era === "modern" ? { pin: "2026-07-28" } : "legacy" },
  },
);
client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(".").href }] }));
client.setRequestHandler("sampling/createMessage", () => ({
  role: "assistant",
  model: "script",
  content: { type: "text", text: "forty-two" },
}));
await client.connect(
  command.startsWith("http:")
    ? new StreamableHTTPClientTransport(new URL(command))
    : new StdioClientTransport({ command, args, env: process.env }),
  patient,
);

async function call(name, values, options) {
  const result = await client.callTool({ name, arguments: values }, { ...patient, ...options });
  return (result.isError ? "error: " : "") + result.content[0].text;
}

let steps = 0;
const entities = [{ name: "Ada", entityType: "person", observations: [] }];
const got = {
  firstTools: (await client.listTools({}, patient)).tools.length,
  read: await call("files__read_text_file", { path: resolve("docs/note.txt") }),
  write: await call("files__write_file", { path: resolve("out/new.txt"), content: "written" }),
  readUngranted: await call("files__read_text_file", { path: resolve("secret.txt") }),
  writeReadOnly: await call("files__write_file", { path: resolve("docs/new.txt"), content: "x" }),
  allowed: await call("files__list_allowed_directories", {}),
  remember: await call("memory__create_entities", { entities }),
  recall: await call("memory__read_graph", {}),
  echo: await call("everything__echo", { message: "héllo" }),
  sampled: await call("everything__trigger-sampling-request", { prompt: "?" }),
  long: await call("everything__trigger-long-running-operation", { duration: 0.3, steps: 3 }, { onprogress: () => steps++ }),
  prompt: (await client.getPrompt({ name: "everything__simple-prompt" }, patient)).messages[0].content.text,
  resource: (await client.readResource({ uri: "demo://resource/dynamic/text/1" }, patient)).contents[0].text,
  steps,
  // The first list need not wait for a server that is far behind the others.
  tools: (await client.listTools({}, { ...patient, cacheMode: "refresh" })).tools.map((tool) => tool.name),
};
await client.close();
console.log(JSON.stringify(got));
