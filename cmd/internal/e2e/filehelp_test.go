package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestAMissedEditQuotesOnlyWhatMayBeRead(t *testing.T) {
	t.Parallel()
	const line = "the password is swordfish\n"
	outside := filepath.Join(t.TempDir(), "notes.txt")
	miss := func(path string) scripted.Call { return edit(path, "the password is sw0rdfish", "x") }
	w := newWorld(t, calls(miss("open.txt"), miss(outside), miss(".env"), read("env"), read("opne.txt")), say("done"))
	for _, path := range []string{"open.txt", outside, ".env"} {
		w.put(path, line)
	}
	p := w.client("c").open("default")
	turn := p.start("go")
	request := p.event("approval.requested")
	has(t, request.Raw, ".env")
	p.allow(request)
	p.wait(turn)

	results := w.texts(2, "tool")
	has(t, results[0], "differs from line 1", "1→the password is swordfish")
	for _, result := range results[1:3] {
		has(t, result, "was not found")
		lacks(t, result, "swordfish", "line 1")
	}
	has(t, results[3], "does not exist")
	lacks(t, results[3], ".env")
	has(t, results[4], "Did you mean open.txt?")
}

func TestReadListsAFolderAndGivesALargeFileWhenAsked(t *testing.T) {
	t.Parallel()
	large := scripted.Tool("Read", obj{"file_path": "src/long.txt", "allow_large": true})
	w := newWorld(t, calls(read("."), read("src/long.txt"), large), say("done"))
	w.put("src/long.txt", strings.Repeat("a line of some length\n", 1500)+"the end\n")
	w.put(".env", "A=b\n")
	w.luc(0, "-p", "go")

	results := w.texts(2, "tool")
	has(t, results[0], "is a folder", "\nsrc/", "Passed over 1 file")
	lacks(t, results[0], ".env")
	has(t, results[1], "Continue with offset=")
	has(t, results[2], "700→a line", "1501→the end")
	lacks(t, results[2], "Continue with", "left out")
}

func TestReadShowsAPDF(t *testing.T) {
	t.Parallel()
	if raceEnabled {
		t.Skip("under the race detector, compiling PDFium can take longer than a scenario waits; its package's tests cover it")
	}
	const document = `%PDF-1.4
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Count 1 /Kids [3 0 R] >> endobj
3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 4 0 R
  /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >> endobj
4 0 obj << /Length 42 >> stream
BT /F 12 Tf 20 100 Td (Total due 42) Tj ET
endstream endobj
trailer << /Root 1 0 R >>
%%EOF
`
	w := newWorld(t, calls(read("cut.pdf"), scripted.Tool("Read", obj{"file_path": "bill.pdf", "pages": "1"})), say("done"))
	w.put("bill.pdf", document)
	w.put("cut.pdf", document[:30])
	w.luc(0, "-p", "go")

	results := w.texts(2, "tool")
	has(t, results[0], "stops at byte 30")
	has(t, results[1], "PDF of 1 page.", "Total due 42")
	shown := w.request(2).Messages
	equal(t, "images", shown[len(shown)-1].Images, 1)
}
