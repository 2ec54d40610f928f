// The server that the conformance suite expects, on the official SDK.
// Argument: "http" to listen on a free port and print its URL; "modern" for stdio in that era
// alone; nothing for stdio in both.
import {
  ResourceNotFoundError,
  Server,
  WebStandardStreamableHTTPServerTransport,
  createMcpHandler,
  isLegacyRequest,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { Readable, pipeline } from "node:stream";
import { prompts, resources, schemas, tools } from "./offerings.mjs";

function build(notify) {
  const changing = { listChanged: true };
  const capabilities = { tools: changing, prompts: changing, resources: { subscribe: true }, logging: {}, completions: {} };
  const server = new Server({ name: "fixture", version: "1" }, { capabilities });
  const announce = {
    tools: async () => (notify ? notify.toolsChanged() : server.sendToolListChanged()),
    prompts: async () => (notify ? notify.promptsChanged() : server.sendPromptListChanged()),
  };
  const named = (table, more) => Object.keys(table).map((name) => ({ name, description: name, ...more(name) }));
  const handlers = {
    "tools/list": () => ({ tools: named(tools, (name) => ({ inputSchema: schemas[name] ?? { type: "object" } })) }),
    "tools/call": (params, request) => tools[params.name](params.arguments ?? {}, request, announce),
    "prompts/list": () => ({ prompts: named(prompts, () => ({})) }),
    "prompts/get": (params, request) => prompts[params.name](params.arguments ?? {}, request),
    "resources/list": () => ({ resources: named(resources, (uri) => ({ uri })) }),
    "resources/templates/list": () => ({ resourceTemplates: [{ name: "data", uriTemplate: "test://template/{id}/data" }] }),
    "resources/read"({ uri }) {
      if (!resources[uri] && !uri.startsWith("test://template/")) throw new ResourceNotFoundError(uri);
      return { contents: [{ uri, ...(resources[uri] ?? { text: uri }) }] };
    },
    "resources/subscribe": () => ({}),
    "resources/unsubscribe": () => ({}),
    "completion/complete": () => ({ completion: { values: ["paris"] } }),
  };
  for (const [method, handler] of Object.entries(handlers)) {
    server.setRequestHandler(method, ({ params }, { mcpReq }) => handler(params, mcpReq));
  }
  return server;
}

function listen() {
  const modern = createMcpHandler(() => build(modern.notify), { legacy: "reject" });
  const sessions = new Map();

  async function answer(request) {
    if (!/^(localhost|127\.0\.0\.1):/.test(request.headers.get("host"))) return new Response(null, { status: 403 });
    if (!(await isLegacyRequest(request))) return modern.fetch(request);
    const id = request.headers.get("mcp-session-id");
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (given) => sessions.set(given, transport),
    });
    await build().connect(transport);
    return transport.handleRequest(request);
  }

  const http = createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const body = method === "POST" ? Buffer.concat(await incoming.toArray()) : undefined;
    const response = await answer(new Request("http://localhost" + url, { method, headers, body }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    pipeline(response.body ? Readable.fromWeb(response.body) : [], outgoing, () => {});
  });
  http.listen(0, "127.0.0.1", () => console.error(`serving http://127.0.0.1:${http.address().port}/mcp`));
}

if (process.argv[2] === "http") listen();
else serveStdio(() => build(), { legacy: process.argv[2] === "modern" ? "reject" : "serve" });
