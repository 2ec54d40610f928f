// The tools, prompts and resources that the conformance suite's scenarios call for.
import { MissingRequiredClientCapabilityError, ProtocolError } from "@modelcontextprotocol/server";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const text = (words) => ({ type: "text", text: words });
const said = (words) => ({ content: [text(words)] });
const bytes = (words) => Buffer.from(words).toString("base64");
const image = { type: "image", mimeType: "image/png", data: bytes("PNG") };
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "embedded" } });
const form = (message, properties) => ({ method: "elicitation/create", params: { message, requestedSchema: { type: "object", properties } } });
const field = (name) => form(name + "?", { [name]: { type: name === "ok" ? "boolean" : "string" } });
const sample = (words) => ({ method: "sampling/createMessage", params: { messages: [{ role: "user", content: text(words) }], maxTokens: 100 } });
const roots = { method: "roots/list", params: {} };
const choices = (key) => ({ [key]: ["a", "b"].map((value) => ({ const: value, title: value.toUpperCase() })) });
const plain = { type: "string", enum: ["a", "b"] };
const STATE = randomUUID();

/** Asks for the inputs until it has them all, and then finishes. */
function needing(inputRequests, requestState, finish = (answers) => said("state-ok " + JSON.stringify(answers))) {
  return (_, { inputResponses = {}, requestState: echoed }) => {
    if (requestState && echoed() !== undefined && echoed() !== requestState) {
      throw new ProtocolError(-32602, "The requestState was changed");
    }
    return Object.keys(inputRequests).every((key) => inputResponses[key])
      ? finish(inputResponses)
      : { resultType: "input_required", inputRequests, ...(requestState && { requestState }) };
  };
}

const capabilities = (request) => request.envelope?.["io.modelcontextprotocol/clientCapabilities"] ?? {};
const logThrice = async (_, request) => {
  for (const step of ["one", "two", "three"]) await request.log("info", step).then(() => sleep(50));
  return said("logged");
};

export const tools = {
  test_simple_text: () => said("simple"),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({ content: [{ type: "audio", mimeType: "audio/wav", data: bytes("RIFF") }] }),
  test_embedded_resource: () => ({ content: [embedded("test://embedded-resource")] }),
  test_multiple_content_types: () => ({ content: [text("mixed"), image, embedded("test://mixed-content-resource")] }),
  test_error_handling: () => ({ ...said("failed on purpose"), isError: true }),
  test_tool_with_logging: logThrice,
  test_logging_tool: logThrice,
  async test_tool_with_progress(_, { _meta: { progressToken } = {}, notify }) {
    for (const progress of progressToken === undefined ? [] : [0, 50, 100]) {
      await notify({ method: "notifications/progress", params: { progressToken, progress, total: 100 } });
      await sleep(50);
    }
    return said("done");
  },
  test_sampling: ({ prompt }, request) => needing({ q: sample(prompt) })({}, request),
  test_elicitation: needing({ q: form("Who?", { username: { type: "string" }, email: { type: "string" } }) }),
  test_elicitation_sep1034_defaults: needing({
    q: form("Defaults?", {
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  }),
  test_elicitation_sep1330_enums: needing({
    q: form("Choices?", {
      untitledSingle: plain,
      titledSingle: { type: "string", ...choices("oneOf") },
      legacyEnum: { ...plain, enumNames: ["A", "B"] },
      untitledMulti: { type: "array", items: plain },
      titledMulti: { type: "array", items: choices("anyOf") },
    }),
  }),
  test_missing_capability(_, request) {
    if (capabilities(request).sampling) return said("capable");
    throw new MissingRequiredClientCapabilityError({ requiredCapabilities: { sampling: {} } });
  },
  test_streaming_elicitation: needing({ q: field("name") }),
  test_trigger_tool_change: (_, request, announce) => announce.tools().then(() => said("announced")),
  test_trigger_prompt_change: (_, request, announce) => announce.prompts().then(() => said("announced")),
  test_input_required_result_elicitation: needing({ user_name: field("name") }),
  test_input_required_result_sampling: needing({ capital_question: sample("Capital?") }),
  test_input_required_result_list_roots: needing({ client_roots: roots }),
  test_input_required_result_request_state: needing({ confirm: field("ok") }, STATE),
  test_input_required_result_tampered_state: needing({ confirm: field("ok") }, STATE),
  test_input_required_result_multiple_inputs: needing({ user_name: field("name"), greeting: sample("Greet"), client_roots: roots }, STATE),
  test_input_required_result_multi_round(values, request) {
    const second = needing({ step2: field("color") }, "round 2");
    const first = needing({ step1: field("name") }, "round 1", () => second(values, { requestState: () => undefined }));
    return (request.requestState() === "round 2" ? second : first)(values, request);
  },
  test_input_required_result_capabilities(values, request) {
    const { sampling, elicitation } = capabilities(request);
    return needing({ ...(sampling && { s: sample("Hello") }), ...(elicitation && { e: field("name") }) })(values, request);
  },
  test_mirrored_header: ({ region }) => said(String(region)),
  json_schema_2020_12_tool: () => said("valid"),
};

export const schemas = {
  test_mirrored_header: { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } },
  json_schema_2020_12_tool: {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    $defs: { address: { $anchor: "addressDef", type: "object" } },
    properties: { address: { $ref: "#/$defs/address" }, phone: { type: "string" }, email: { type: "string" } },
    allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
    if: { required: ["address"] },
    then: { required: ["phone"] },
    else: { required: ["email"] },
    additionalProperties: false,
  },
};

const spoken = (...blocks) => ({ messages: blocks.map((content) => ({ role: "user", content })) });

export const prompts = {
  test_simple_prompt: () => spoken(text("simple")),
  test_prompt_with_arguments: ({ arg1, arg2 }) => spoken(text(`${arg1} and ${arg2}`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => spoken(embedded(resourceUri), text("above")),
  test_prompt_with_image: () => spoken(image, text("above")),
  test_input_required_result_prompt: needing({ user_context: field("context") }, undefined, () => spoken(text("in context"))),
};

export const resources = {
  "test://static-text": { mimeType: "text/plain", text: "static" },
  "test://static-binary": { mimeType: "image/png", blob: image.data },
  "test://watched-resource": { mimeType: "text/plain", text: "watched" },
};
