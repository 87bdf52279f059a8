package web

import (
	"net/url"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/internal/heaptest"
)

func TestADocumentTakesNoMoreMemoryThanIsReserved(t *testing.T) {
	const size = 256 << 10
	fill := func(part string) string { return strings.Repeat(part, size/len(part)) }
	for name, c := range map[string]struct{ contentType, body string }{
		"Windows-1252":  {"text/plain", fill("\x80")},
		"quotes":        {"text/html", fill(`"`)},
		"paragraphs":    {"text/html", strings.Repeat("<p>a", 5_000)},
		"links":         {"text/html", strings.Repeat(`<li><a href="x">a`, 2_500)},
		"a table":       {"text/html", "<table>" + strings.Repeat("<tr><td>a<td>b", 2_000)},
		"too many tags": {"text/html", strings.Repeat("<p>", maxTags+1)},
	} {
		doc := document{url: &url.URL{Scheme: "https", Host: "example.com"}, contentType: c.contentType, body: []byte(c.body)}
		var err error
		body := int64(len(c.body))
		reserved := doc.memory(body)
		peak := body + heaptest.Peak(reserved-body, nil, func() { _, err = doc.text(t.Context()) })
		t.Logf("%s: %d KiB in the body, %d taken, %d reserved", name, len(c.body)>>10, peak>>10, reserved>>10)
		if err != nil || peak > reserved {
			t.Errorf("%s took %d bytes and reserved %d: %v", name, peak, reserved, err)
		}
	}
}
