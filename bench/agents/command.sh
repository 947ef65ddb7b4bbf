#!/bin/sh
# The agent that `ap` drives. A task's id ends in the seconds that it takes.
set -eu

prompt=$(cat)
case $AP_ROLE in
implementer)
    task=$AP_TASK
    [ -z "${KEEP_PROMPTS-}" ] || printf %s "$prompt" >"$NOTES/$task.prompt"
    [ "${task##*s}" = 0 ] || sleep "${task##*s}"
    # shellcheck disable=SC1091 # Each project has its own.
    . ./work.sh
    echo "Carried out $task: added its file, kept to the conventions of those around it, and ran the tests, which pass."
    ;;
*)
    [ -z "${JUDGING_SECONDS-}" ] || sleep "$JUDGING_SECONDS"
    echo '{"verdict": "pass", "criteria": [{"criterion": 1, "met": true, "evidence": "the diff"}]}'
    ;;
esac
