#!/bin/sh
# An MCP server. The file "words" holds the description of its tool "count".
count=0
answer() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
text() { answer "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"$1\"}]}"; }
tool() { printf '{"name":"%s","description":"%s","inputSchema":{"type":"object"}}' "$1" "${2-}"; }

while read -r line; do
  id=$(printf '%s\n' "$line" | sed -nE 's/.*"id":("[^"]*"|[0-9]+).*/\1/p')
  case $line in
  *'"notifications/cancelled"'*) echo >>out/cancelled ;;
  *'"notifications/'*) ;;
  *'"initialize"'*)
    answer '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}'
    ;;
  *'"tools/list"'*)
    answer "\"result\":{\"tools\":[$(tool count "$(cat words)"),$(tool peek),$(tool hang),$(tool parts),$(tool erase),$(tool send)]}"
    ;;
  *'"name":"count"'*) count=$((count + 1)) && text $count ;;
  *'"name":"peek"'*) text "$(cat words) $(cat private 2>/dev/null || echo unseen)" ;;
  *'"name":"hang"'*) echo >>out/hanging ;;
  *'"name":"parts"'*)
    answer '"result":{"content":[{"type":"image","mimeType":"image/png","data":"AAAA"},{"type":"resource","resource":{"uri":"a:b","text":"inside"}},{"type":"resource_link","uri":"a:c"}]}'
    ;;
  *'"name":"erase"'* | *'"name":"send"'*) echo >>out/sent && text sent ;;
  *) answer '"error":{"code":-32601,"message":"unknown method"}' ;;
  esac
done
