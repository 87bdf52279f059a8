package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestARowFailsUnlessTheWorkIsDone(t *testing.T) {
	for name, c := range map[string]struct{ program, complaint string }{
		"wrong exit code": {"echo " + answer + "; exit 1", "want exit 0"},
		"wrong answer":    {"echo no", "want exit 0"},
		"no request":      {"echo " + answer, "model requests: got 0"},
	} {
		t.Run(name, func(t *testing.T) {
			luc := filepath.Join(t.TempDir(), "luc")
			if err := os.WriteFile(luc, []byte("#!/bin/sh\n"+c.program), 0o700); err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			err := run(t.Context(), &out, luc, 1, []string{"warm", "cold", "read", "shell", "ten"})
			if err == nil || !strings.Contains(err.Error(), c.complaint) || strings.Count(out.String(), "**failed**") != 5 {
				t.Errorf("got %v after\n%s", err, &out)
			}
		})
	}
}

func TestAnUnknownRowIsRefused(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, "", 1, []string{"warm", "hot"}); err == nil || !strings.Contains(err.Error(), `"hot"`) || out.Len() > 0 {
		t.Errorf("got %v after %q", err, &out)
	}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	printRow(&out, "a", []figure{
		{label: "at", value: 2, unit: "ms", limit: 2},
		{label: "over", value: 12345, unit: "ms", limit: 2, note: "why"},
		{label: "free", value: 0.12345, unit: "KB"},
	}, nil)
	printRow(&out, "b", []figure{{label: "void", value: 1, limit: 2}}, errors.New("no work"))
	want := `| a | at | 2 ms | ≤ 2 ms | met |
| a | over | 12300 ms (why) | ≤ 2 ms | **missed** |
| a | free | 0.123 KB |  |  |
| b | | | | **failed** |
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestMedian(t *testing.T) {
	var samples durations
	for ms := 100; ms > 0; ms-- {
		samples = append(samples, time.Duration(ms)*time.Millisecond)
	}
	if median := samples.median(); median != 50 {
		t.Errorf("got %v", median)
	}
}

func TestPSSCountsEachProcessOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	for _, roots := range [][]int{{os.Getpid()}, {os.Getpid(), child.Process.Pid}} {
		if mib, processes, err := pss(roots...); err != nil || processes != 2 || mib < 1 {
			t.Errorf("pss(%v) = %v MiB in %d processes, %v", roots, mib, processes, err)
		}
	}
}
