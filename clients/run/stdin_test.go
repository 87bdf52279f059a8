package run

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestAFolderAsStandardInputIsRefused(t *testing.T) {
	folder, err := os.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	_, err = ReadInput(t.Context(), []string{"review"}, folder, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "is a folder") {
		t.Errorf("got %v", err)
	}
}
