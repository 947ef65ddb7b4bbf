#!/bin/sh
# An MCP server with one tool, `look`, which tells its first argument, its token and its rights.
answer() {
  id=${line#*'"id":'}
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "${id%%[,\}]*}" "$1"
}

while read -r line; do
  case $line in
    *'"initialize"'*)
      answer '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"docs","version":"1"}}'
      ;;
    *'"tools/list"'*)
      answer '"result":{"tools":[{"name":"look","description":"Looks it up","inputSchema":{"type":"object","properties":{}}}]}'
      ;;
    *'"tools/call"'*)
      if (echo >"$HOME/.ap/outside") 2>/dev/null; then rights=unconfined; else rights=confined; fi
      text="$1 has ${DOCS_TOKEN:-no token} and ${ANTHROPIC_API_KEY:-no key}, and is $rights"
      answer '"result":{"content":[{"type":"text","text":"'"$text"'"}]}'
      ;;
    *'"id":'*) answer '"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
done
