#!/bin/sh
# Plays every role for the browser suite. An Implementer waits until the test puts a file with its
# task's name into the folder $1. A task "ask…" wants to know a colour first.
prompt=$(cat)

if [ -e "$1/as-$AP_ROLE" ]; then
    # The test has its own lines for this role.
    echo "$prompt" | sh "$1/as-$AP_ROLE"
elif [ "$AP_ROLE" = auditor ]; then
    echo '{"verdict": "pass"}'
elif [ "$AP_ROLE" = reviewer ]; then
    echo '{"verdict": "pass", "criteria": [{"criterion": 1, "met": true, "evidence": "It is in the diff."}]}'
elif [ "${AP_TASK#ask}" != "$AP_TASK" ] && ! echo "$prompt" | grep -q 'teal, 青色'; then
    echo '{"status": "blocked", "summary": "No colour is given.", "question": "Which colour?"}'
else
    echo "Working on $AP_TASK"
    until [ -e "$1/$AP_TASK" ]; do
        [ -d "$1" ] || exit 1
        sleep 0.05
    done
    echo "$AP_TASK" >"$AP_TASK.txt"
fi
