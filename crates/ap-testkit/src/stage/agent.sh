#!/bin/sh
# The scripted agent. It records the call, then runs the test's snippet for this role and task.
# Usage: agent.sh CONTROL_FOLDER AGENT_NAME
# shellcheck disable=SC2329,SC2317 # The snippets call these functions.

CONTROL=$1
AGENT=$2

# Makes the first of PREFIX1, PREFIX2, ... that nobody has made, and leaves its number in $claimed.
claim() {
    claimed=1
    set -C
    until true 2>/dev/null >"$1$claimed"; do
        [ -d "$CONTROL" ] || exit 1
        claimed=$((claimed + 1))
    done
    set +C
}

# Waits until the test releases NAME.
hold() {
    : >"$CONTROL/holds/$1.held"
    until [ -e "$CONTROL/holds/$1.released" ]; do
        [ -d "$CONTROL" ] || exit 1
        sleep 0.02
    done
}

release() { : >"$CONTROL/holds/$1.released"; }

work() { echo "$AP_TASK" >"$AP_TASK.txt"; }

finish() { printf '{"status": "done", "summary": "%s"}\n' "$1"; }

# blocked REASON [QUESTION]
blocked() {
    question=${2:+\"$2\"}
    printf '{"status": "blocked", "summary": "%s", "question": %s}\n' "$1" "${question:-null}"
}

# Prints one JSON object for each numbered item under a heading of the prompt.
each_item() {
    awk -v heading="$1" -v object="$2" '
        /^#+ / { inside = ($0 ~ "^#+ " heading "$") && !count }
        inside && $1 == (count + 1) "." { if (count++) printf ", "; printf object, count }
    ' "$PROMPT"
}

# verdict VERDICT [FINDINGS]: every criterion is met, and every flag justified unless $JUSTIFIED is false.
verdict() {
    criteria=
    if [ "$AP_ROLE" = reviewer ]; then
        criteria=$(each_item Criteria '{"criterion": %d, "met": true, "evidence": "seen in the diff"}')
    fi
    flags=$(each_item Flags '{"flag": %d, "justified": '"${JUSTIFIED:-true}"', "reason": "ruled on"}')
    printf '{"verdict": "%s", "criteria": [%s], "findings": [%s], "flags": [%s]}\n' \
        "$1" "$criteria" "${2-}" "$flags"
}

# finding SEVERITY PROBLEM
finding() {
    printf '{"severity": "%s", "file": "%s.txt", "line": 1, "problem": "%s"}' "$1" "${AP_TASK:-goal}" "$2"
}

pass() { verdict pass; }
revise() { verdict revise "$(finding blocking "$1")"; }
redo() { verdict redo "$(finding blocking "$1")"; }

# What a role does when the test has no snippet for it.
as_usual() {
    case $AP_ROLE in
    surveyor) echo "Nothing here is unusual." ;;
    architect) cat "$CONTROL/plan.json" 2>/dev/null ;;
    implementer) work && finish "Wrote $AP_TASK.txt." ;;
    *) pass ;;
    esac
}

claim "$CONTROL/counts/$AP_ROLE.$AP_TASK."
CALL=$claimed
claim "$CONTROL/calls/"
PROMPT=$CONTROL/calls/$claimed.prompt
cat >"$PROMPT"
printf '%s\n' "$AP_ROLE" "$AP_TASK" "$AP_ATTEMPT" "$AGENT" "${AP_MODEL-}" "$PWD" >"$CONTROL/calls/$claimed"
export CONTROL AGENT CALL PROMPT

for snippet in "$CONTROL/snippets/$AP_ROLE.$AP_TASK" "$CONTROL/snippets/$AP_ROLE.*"; do
    if [ -f "$snippet" ]; then
        # shellcheck disable=SC1090 # The test writes it.
        . "$snippet"
        exit
    fi
done
as_usual
