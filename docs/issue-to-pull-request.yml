# Turns an issue into a pull request when someone with write access gives it the label `ap`.
# Copy this file to .github/workflows/.
name: Issue to pull request

on:
  issues:
    types: [labeled]

permissions: {}

jobs:
  build:
    if: github.event.label.name == 'ap'
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    concurrency: ap-issue-${{ github.event.issue.number }}
    permissions:
      contents: write
      issues: read
      pull-requests: write
    env:
      ISSUE: ${{ github.event.issue.number }}
    steps:
      # The Triage role can set labels too.
      - name: Check who set the label
        env:
          GH_TOKEN: ${{ github.token }}
          SENDER: ${{ github.event.sender.login }}
        run: |
          permission=$(gh api "repos/$GITHUB_REPOSITORY/collaborators/$SENDER/permission" --jq .permission)
          if [ "$permission" != admin ] && [ "$permission" != write ]; then
            echo "::error::$SENDER cannot write to this repository"
            exit 1
          fi

      - name: Install ap
        env:
          AP_SOURCE: ${{ vars.AP_SOURCE }}
          AP_COMMIT: ${{ vars.AP_COMMIT }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$AP_SOURCE" --rev "$AP_COMMIT" ap

      # Agents can read the repository's configuration, so the token must stay out of it.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      # Install your project's own tools here, as your other workflows do.

      - name: Build what the issue asks for
        id: run
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
        run: |
          labelled=$(jq -c '.issue | [.title, .body]' "$GITHUB_EVENT_PATH")
          current=$(gh api "repos/$GITHUB_REPOSITORY/issues/$ISSUE" | jq -c '[.title, .body]')
          if [ "$labelled" != "$current" ]; then
            echo "::error::The issue was edited after it got the label. Read it, and set the label again."
            exit 1
          fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          echo "started=true" >>"$GITHUB_OUTPUT"
          ap setup --yes --issue "$ISSUE" --max-cost 20 --max-time 2h

      # A run that stopped halfway becomes a draft.
      - name: Open the pull request
        if: ${{ !cancelled() && steps.run.outputs.started }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          ap report >>"$GITHUB_STEP_SUMMARY"
          gh auth setup-git
          ap pr
