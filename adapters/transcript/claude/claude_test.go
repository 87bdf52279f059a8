package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/transcript"
	"github.com/luc-harness/luc/adapters/transcript/internal/transcripttest"
)

func sample(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("../../../cmd/internal/e2e/testdata/import/claude.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func find(t *testing.T, lines ...string) []transcript.Session {
	t.Helper()
	dir := t.TempDir()
	transcripttest.Write(t, filepath.Join(dir, "projects/p/id.jsonl"), lines...)
	sessions, problems := Find(t.Context(), dir)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return sessions
}

func said(role, uuid, parent, text string) string {
	return fmt.Sprintf(`{"parentUuid":%q,"type":%q,"message":{"id":%q,"content":[{"type":"text","text":%q}]},"uuid":%[3]q,"cwd":"/p"}`,
		parent, role, uuid, text)
}

func TestTheLastBranchIsRead(t *testing.T) {
	transcripttest.Want(t, find(t, sample(t))[0],
		"user: mend the parser with [redacted] [image]",
		`reply: (where is it) Using [redacted] now Read{"file_path":"p.png"} Bash{"command":"false [redacted]"}`,
		"Bash error 0: bad [redacted]",
		"Read ok 0: (no text) [image]",
		`reply: Agent{"prompt":"look"}`,
		"Agent ok 0: It was started in the background.",
		"user: and the lexer",
		"harness: Agent finished\n\na haystack",
		"reply: mended", "note: /cost", "end completed",
		"user: /ship today",
		`reply: Bash{"command":"make"}`,
		"Bash cancelled 0: The user refused or stopped this call. It may have run in part. They said: not yet", "end cancelled",
		"user: think", "reply: (only a thought)", "end failed",
		"user: last wish",
		`reply: Bash{"command":"touch ran"}`,
		"Bash interrupted 0: This call has no recorded result. It may or may not have run.", "end interrupted")
}

func TestACompactionKeepsWhatClaudeCodeKept(t *testing.T) {
	const summary = `This session is being continued FOREIGN\n\nthe gist\n\nIf you need specific details FOREIGN\n` +
		`Continue the conversation from FOREIGN\n\nFOREIGN`
	s := find(t,
		said("user", "u1", "", "one"), said("assistant", "a1", "u1", "1"),
		said("user", "u2", "a1", "two"), said("assistant", "a2", "u2", "2"),
		`{"parentUuid":null,"logicalParentUuid":"a2","type":"system","compactMetadata":{"preservedSegment":{"headUuid":"a2"}},"uuid":"b"}`,
		`{"parentUuid":"b","type":"user","isCompactSummary":true,"message":{"content":"`+summary+`"},"uuid":"s"}`,
		said("user", "u3", "s", "three"))[0]
	transcripttest.Want(t, s, "user: one", "reply: 1", "end completed",
		"user: two", "reply: 2", "summary up to 8 but []: the gist", "end completed", "user: three", "end interrupted")
}

func TestTheBranchIsFollowedPastADamagedRow(t *testing.T) {
	s := find(t,
		said("user", "u1", "", "one"), said("assistant", "a1", "u1", "1"),
		said("user", "x", "a1", "rewound"),
		said("user", "u2", "a1", "lost")[:40],
		said("assistant", "a2", "u2", "2"),
		"\x00\x00\x00",
		said("user", "u3", "gone", "three"))[0]
	transcripttest.Want(t, s, "user: one", "reply: 1", "reply: 2", "end completed", "user: three", "end interrupted")
}

func TestAQuotedReminderStays(t *testing.T) {
	const file = "1\t<system-reminder>x</system-reminder>\n<system-reminder> without an end"
	if got := withoutReminders(file); got != file {
		t.Errorf("got %q", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Add(strings.Join([]string{said("assistant", "a", "b", "1"), said("user", "b", "a", "<bash-input>ls</bash-input>")}, "\n"))
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range find(t, text) {
			transcripttest.Check(t, s)
		}
	})
}
