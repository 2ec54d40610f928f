# Version 1, with every key. Every later release must read it as config-1.txt says.
$schema: aegis.schema.json
version: 1
x-limits: &short {time: 1m30s, output: 64K}
defaults:
  rung: process
  limits: {memory: 512MB, processes: 64}
  warm: 1
rungs:
  container: {runtime: runc}
tools:
  find:
    description: Find a word
    rung: [container, gvisor]
    image: debian:12
    command: [grep, -e, "{word}", docs]
    parameters: {word: {type: string, default: x}}
    read: docs
    write: [out, /srv/shared]
    env: {PORT: 8080, ANSWER: NO, LOGIN: {from-env: USER}}
    limits: {<<: *short, cpus: 0.5, processes: none}
    secrecy: [hr]
    cleared: [legal]
    refuse-taints: [web]
  sort:
    command: {default: [sort], riscv64: [./busybox, sort]}
    warm: 0
  tracker:
    mcp: [node, server.js]
    prefix: t_
    allow: [roots, sampling]
    network: ["*.example.com:443", "[fd00::5]:5432"]
    secrets:
      TOKEN: {from-env: TRACKER_TOKEN, hosts: [api.example.com], requests: 20}
      OTHER: {from-file: keys/other, hosts: "b.example.com:443"}
    taints: [web]
