package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/luc-harness/luc/adapters/transcript"
	"github.com/luc-harness/luc/adapters/transcript/internal/transcripttest"
)

func sample(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("../../../cmd/internal/e2e/testdata/import/codex.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func id(n int) string { return fmt.Sprintf("00000000-0000-7000-8000-%012d", n) }

// find returns the sessions of a folder with the given files.
func find(t *testing.T, files map[string]string) []transcript.Session {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		transcripttest.Write(t, filepath.Join(dir, name), text)
	}
	sessions, problems := Find(t.Context(), dir)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return sessions
}

func only(t *testing.T, lines ...string) transcript.Session {
	t.Helper()
	return find(t, map[string]string{"sessions/rollout-" + id(1) + ".jsonl": strings.Join(lines, "")})[0]
}

func meta(more string) string { return `{"type":"session_meta","payload":{"cwd":"/p"` + more + "}}\n" }

func said(role, text string) string {
	return fmt.Sprintf(`{"type":"response_item","payload":{"type":"message","role":%q,"content":[{"text":%q}]}}`+"\n", role, text)
}

func TestARolloutIsRead(t *testing.T) {
	transcripttest.Want(t, only(t, sample(t)),
		"user: tidy the docs with [redacted] [image]",
		`reply: (which docs) exec_command{"cmd":"exit 3"} apply_patch{"input":"*** a patch"} view_image{"path":"p.png"}`,
		"exec_command ok 3: Process exited with code 3\nOutput:\n[redacted]",
		"apply_patch ok 0: (no text)",
		"view_image ok 0: (no text) [image]",
		"user: briefly", "reply: tidied", "end completed",
		"user: wait",
		`reply: exec_command{"cmd":"touch ran"}`,
		"exec_command interrupted 0: This call has no recorded result. It may or may not have run.", "end cancelled")
}

func TestForksAndRewindsBuildOnEarlierRollouts(t *testing.T) {
	start := meta("") + said("user", "one") + said("assistant", "1")
	base := func(n int) string {
		return meta(fmt.Sprintf(`,"history_base":{"thread_id":%q,"end_byte_offset":%d}`, id(n), len(start)))
	}
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	sessions := find(t, map[string]string{
		"sessions/1/rollout-t-" + id(1) + ".jsonl.zst":           string(encoder.EncodeAll([]byte(start+said("user", "undone")), nil)),
		"sessions/2/rollout-t-" + id(1) + "_" + id(2) + ".jsonl": base(1) + said("user", "rewound"),
		"sessions/2/rollout-t-" + id(3) + ".jsonl":               base(4) + said("user", "forked"),
		"archived_sessions/rollout-t-" + id(4) + ".jsonl":        start + said("user", "archived"),
		"sessions/2/rollout-t-" + id(5) + ".jsonl":               meta(`,"source":{"subagent":"review"}`) + said("user", "task"),
		"sessions/2/rollout-t-" + id(6) + ".jsonl":               base(6) + said("assistant", "orphan"),
		"session_index.jsonl":                                    `{"id":"` + id(6) + `","thread_name":"named"}`,
	})
	if len(sessions) != 3 {
		t.Fatalf("found %+v", sessions)
	}
	transcripttest.Want(t, sessions[0], "user: one", "reply: 1", "end completed", "user: rewound", "end interrupted")
	transcripttest.Want(t, sessions[1], "user: one", "reply: 1", "end completed", "user: forked", "end interrupted")
	transcripttest.Want(t, sessions[2], "harness: [The start of this conversation was not recorded.]", "reply: orphan", "end completed")
	outline, err := sessions[2].Outline(t.Context(), nil)
	if err != nil || outline.Name != "named" || len(outline.Damage) != 1 {
		t.Errorf("%+v, %v", outline, err)
	}
}

func rollback(turns int) string {
	return fmt.Sprintf(`{"type":"event_msg","payload":{"type":"thread_rolled_back","num_turns":%d}}`+"\n", turns)
}

func TestARollbackTakesBackTurns(t *testing.T) {
	s := only(t, meta(""), said("user", "one"), said("assistant", "1"),
		said("user", "a"), said("user", "b"), rollback(1), said("user", "c"), said("assistant", "d"), rollback(2), said("user", "two"))
	transcripttest.Want(t, s, "user: one", "reply: 1", "end completed", "user: two", "end interrupted")
}

func TestOnlyAReadableSummaryCompacts(t *testing.T) {
	s := only(t, meta(""), said("user", "one"),
		`{"type":"compacted","payload":{"message":"","replacement_history":[{"type":"compaction","encrypted_content":"x"}]}}`+"\n",
		strings.Replace(said("assistant", "the gist"), `{`, `{"metadata":{"compaction_output":true},`, 1),
		`{"type":"compacted","payload":{"message":"Another language model FOREIGN\nthe gist"}}`+"\n",
		said("assistant", "1"))
	transcripttest.Want(t, s, "user: one", "summary up to 4 but [3]: the gist", "reply: 1", "end completed")
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Add(meta("") + said("user", "a") + rollback(9) + rollback(-1) + said("assistant", "b"))
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range find(t, map[string]string{"sessions/rollout-a.jsonl": text, "sessions/rollout-b.jsonl.zst": text}) {
			transcripttest.Check(t, s)
		}
	})
}
