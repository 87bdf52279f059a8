package openrpc

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/protocol.md")

func TestTheReferencePageIsCurrent(t *testing.T) {
	const path, marker = "../../docs/protocol.md", "-update -->\n\n"
	page, err := os.ReadFile(path)
	guide, reference, found := strings.Cut(string(page), marker)
	switch {
	case !found:
		t.Fatalf("%s has no generated part: %v", path, err)
	case *update:
		if err := os.WriteFile(path, []byte(guide+marker+Reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	case reference != Reference():
		t.Error("docs/protocol.md is out of date; run: go test ./api/openrpc -update")
	}
}
