# Looks into each new issue, and writes what it finds to the run's summary.
name: Triage
on:
  issues:
    types: [opened]
permissions:
  contents: read
jobs:
  triage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26.8" # what luc's go.mod asks for
          cache: false # This repository need not have a go.mod.
      - name: Install luc
        env:
          SOURCE: ${{ vars.LUC_GIT_URL }}
        run: |
          git clone --quiet --depth 1 "$SOURCE" "$RUNNER_TEMP/luc"
          go install -C "$RUNNER_TEMP/luc" ./cmd/luc
      - name: Run luc
        # Anyone can write an issue. Its text goes through variables to stdin: in the
        # script it would be shell code, and as the prompt it could be a /command.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TITLE: ${{ github.event.issue.title }}
          BODY: ${{ github.event.issue.body }}
        run: |
          printf '%s\n\n%s\n' "$TITLE" "$BODY" |
            luc -p --no-daemon --permission-mode plan --max-turns 30 --timeout 10m \
              "Find the code that this issue is about, and name the likely cause." - >>"$GITHUB_STEP_SUMMARY"
