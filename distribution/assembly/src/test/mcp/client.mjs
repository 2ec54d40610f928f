// Starts the command in its arguments as an MCP server, uses its file tools, and prints the results.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { resolve } from "node:path";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "aegis-test", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

async function call(name, path, more = {}) {
  const result = await client.callTool({ name, arguments: { path: resolve(path), ...more } });
  return result.isError ? "error" : result.content[0].text;
}

const results = {
  offersReading: (await client.listTools()).tools.some((tool) => tool.name === "read_text_file"),
  list: await call("list_directory", "docs"),
  readGranted: await call("read_text_file", "docs/note.txt"),
  readUngranted: await call("read_text_file", "secret.txt"),
  writeGranted: (await call("write_file", "out/new.txt", { content: "written" })) !== "error",
  writeReadOnly: (await call("write_file", "docs/new.txt", { content: "written" })) !== "error",
};
await client.close();
console.log(JSON.stringify(results));
