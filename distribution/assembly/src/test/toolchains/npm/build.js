const fs = require("node:fs");
const shout = require("shout");

fs.mkdirSync("dist", {recursive: true});
fs.writeFileSync("dist/out.txt", `${shout("built by npm")}\n`);
