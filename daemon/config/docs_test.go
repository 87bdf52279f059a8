package config

import (
	"os"
	"strings"
	"testing"
)

func TestEverySettingIsDocumentedWithItsDefault(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range keys() {
		if row := "\n| `" + k.name + "` | " + k.Tag.Get("default"); !strings.Contains(string(page), row) {
			t.Errorf("docs/configuration.md lacks the row %q", row[1:])
		}
	}
}
