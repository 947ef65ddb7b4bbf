#!/bin/sh
# Checks the three APIs against a real llama-server. Needs micromamba and python3 with venv.
# What it installs stays in target/llama for the next run.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
cd "$here/../../../.."
store=$PWD/target/llama
mkdir -p "$store"

if [ ! -x "$store/server/bin/llama-server" ]; then
    micromamba create --quiet --yes --prefix "$store/server" --channel conda-forge 'llama.cpp=9222=cpu*'
fi
if [ ! -f "$store/model.gguf" ]; then
    python3 -m venv "$store/python"
    "$store/python/bin/pip" install --quiet --requirement "$here/requirements.txt"
    HF_HOME=$store/downloads "$store/python/bin/python" "$here/fetch_model.py" "$store/model.gguf"
fi

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
"$store/server/bin/llama-server" --model "$store/model.gguf" --host 127.0.0.1 --port "$port" \
    --ctx-size 2048 --parallel 1 --threads 1 --temp 0 \
    --jinja --chat-template-file "$here/template.jinja" >"$store/server.log" 2>&1 &
server=$!
trap 'kill "$server"' EXIT
trap 'exit 1' INT TERM

echo "The server's log is $store/server.log"
# The client's own retries wait for the model to load.
LLAMA_URL=http://127.0.0.1:$port cargo test --package ap-agent --test llama -- --test-threads 1 --nocapture
