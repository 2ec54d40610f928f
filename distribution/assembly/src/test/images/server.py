"""An MCP server on stdio. Its one tool tells where and how the server was started."""

import json
import os
import sys


def result(method: str, params: dict[str, object]) -> object:
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "in-image", "version": "1"},
        }
    if method == "tools/list":
        return {"tools": [{"name": "where", "inputSchema": {"type": "object"}}]}
    if method == "tools/call":
        text = f"{os.environ['GREETING']} {sys.argv[1]} in {os.getcwd()}"
        return {"content": [{"type": "text", "text": text}]}
    return None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        answer = result(request["method"], request.get("params", {}))
        body = {"result": answer} if answer else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
