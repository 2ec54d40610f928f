// Runs the official conformance suite, also on Node 20. That lacks fs.globSync, which the suite
// imports but does not use on a server.
import fs from "node:fs";
import { register } from "node:module";

if (!fs.globSync) {
  const module = (source) => "data:text/javascript," + encodeURIComponent(source);
  const widened = module('export * from "node:fs"; export { default } from "node:fs"; export let globSync;');
  register(
    module(`export const resolve = (name, context, next) =>
      next(name === "fs" && context.parentURL?.includes("/conformance/dist/") ? ${JSON.stringify(widened)} : name, context);`),
  );
}
await import("@modelcontextprotocol/conformance/dist/index.js");
