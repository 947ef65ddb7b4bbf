#!/bin/sh
# Stands in for `claude -p` under ralph-tui and ralphy, and does the same work as command.sh.
set -eu

[ "${1-}" != --version ] || { echo "2.1.0 (Claude Code)"; exit; }
prompt=$*
case $prompt in *job_*) ;; *) prompt=$(cat) ;; esac

# ralph-tui's prompt lists the other tasks too.
case $prompt in
*"Your Task: "*) task=${prompt#*Your Task: } ;;
*) task=${prompt#*job_} ;;
esac
task=${task%%[!a-z0-9]*}

[ "${task##*s}" = 0 ] || sleep "${task##*s}"
# shellcheck disable=SC1091 # Each project has its own.
. ./work.sh
# ralphy leaves committing to its agent.
[ ! -d .ralphy ] || { git add out && git commit --quiet --message="Carry out $task"; }

text="Carried out $task. <promise>COMPLETE</promise>"
usage='"usage": {"input_tokens": 1000, "output_tokens": 100}'
printf '{"type": "assistant", "message": {"content": [{"type": "text", "text": "%s\\n"}], %s}}\n' "$text" "$usage"
printf '{"type": "result", "subtype": "success", "is_error": false, "result": "%s", %s}\n' "$text" "$usage"
