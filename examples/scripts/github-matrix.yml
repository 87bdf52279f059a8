# Runs each task on a machine of its own, and keeps its patch and its session.
name: Chores
on: workflow_dispatch
permissions:
  contents: read
jobs:
  chore:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: typos, task: Fix the typos in the documentation. }
          - { name: links, task: Fix the broken relative links in the documentation. }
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
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TASK: ${{ matrix.task }}
        run: |
          out=$RUNNER_TEMP/out status=0
          mkdir "$out"
          printf '%s\n' "$TASK" | luc -p -n chore --permission-mode accept-edits --timeout 20m >"$out/answer.md" || status=$?
          git add --all
          git diff --cached --binary >"$out/changes.patch"
          luc sessions export chore >"$out/session.jsonl"
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.name }}
          path: ${{ runner.temp }}/out
