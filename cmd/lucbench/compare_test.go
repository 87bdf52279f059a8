package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestAComparedRowFailsUnlessTheWorkIsDone(t *testing.T) {
	idle := pi()
	idle.program = filepath.Join(t.TempDir(), "idle")
	if err := os.WriteFile(idle.program, []byte("#!/bin/sh\necho "+answer), 0o700); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := comparison{scale: 1}.compare(t.Context(), &out, []agent{lucAgent(idle.program), idle}, nil)
	if err == nil || !strings.Contains(err.Error(), "pi: model requests: got 0") {
		t.Errorf("got %v", err)
	}
	for line := range strings.Lines(out.String()) {
		if strings.HasPrefix(line, "| ") && !strings.HasPrefix(line, "|  |") && !strings.Contains(line, "**failed**") {
			t.Errorf("passed: %s", line)
		}
	}
}

func TestAgentsTakeTurnsWithinTheBudget(t *testing.T) {
	for budget, runs := range map[time.Duration]int{0: 1, time.Hour: maxRuns} {
		var order []string
		noting := comparedRow{metrics: []metric{{}}, prepare: withoutWarmUp(func(c *fixture) ([]float64, error) {
			order = append(order, c.name)
			return []float64{1}, nil
		})}
		err := withBench(t.Context(), "", func(b *bench) error {
			_, err := comparison{budget: budget}.runRow(b, noting, []agent{codex(), pi()})
			return err
		})
		if err != nil || !slices.Equal(order, slices.Repeat([]string{"Codex", "pi"}, runs)) {
			t.Errorf("with %v: %v, %v", budget, order, err)
		}
	}
}

func TestAResultMustShowTheWork(t *testing.T) {
	model := lucAgent("").readingModel(1)
	for body, good := range map[string]bool{
		`{"messages":[{"role":"tool","content":"` + fileLine(0) + `"}]}`:                      true,
		`{"input":[{"type":"function_call_output","output":"` + fileLine(0) + `"}]}`:          true,
		`{"messages":[{"content":[{"type":"tool_result","content":"` + fileLine(0) + `"}]}]}`: true,
		`{"messages":[{"role":"tool","content":"no such file"}]}`:                             false,
		`{"messages":[{"role":"user","content":"` + fileLine(0) + `"}]}`:                      false,
	} {
		if err := model.checkResults(&scripted.Request{Body: []byte(body)}); (err == nil) != good {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestComparisonTableAndPlot(t *testing.T) {
	none := make([]bool, 3)
	results := []metricResult{
		{metric{"at", "ms", 5}, [][]float64{{9, 1, 2}, {30}, {8, 12}}, none},
		{metric{"a < b", "ms", 5}, [][]float64{{2}, nil, {9}}, none},
		{metric{"void", "ms", 5}, [][]float64{{1}, nil, {9}}, []bool{false, true, false}},
		{metric{"free", "KB", 0}, [][]float64{{1}, {2}, {3}}, none},
	}
	var out strings.Builder
	for _, s := range results {
		s.print(&out)
	}
	want := `| at | 2 ms | 30 ms | 10 ms | 3/1/2 | 5 times | ≥ 5 | met |
| a < b | 2 ms |  | 9 ms | 1/0/1 | 4.5 times | ≥ 5 | **missed** |
| void | 1 ms | **failed** | 9 ms | 1/0/1 |  | ≥ 5 | **failed** |
| free | 1 KB | 2 KB | 3 KB | 1/1/1 |  |  |  |
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}

	var svg struct {
		Panels []struct {
			Bars []struct {
				Width float64 `xml:"width,attr"`
			} `xml:"rect"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal(plot([]agent{lucAgent(""), codex(), pi()}, results), &svg); err != nil || len(svg.Panels) != 3 {
		t.Fatalf("got %v, %v", svg, err)
	}
	if bars := svg.Panels[0].Bars; bars[1].Width != 15*bars[0].Width || bars[2].Width != 5*bars[0].Width {
		t.Errorf("the bars are not to scale: %v", bars)
	}
}

func TestMissingPeersAreRefused(t *testing.T) {
	prefix := t.TempDir()
	err := comparison{prefix: prefix}.run(t.Context(), io.Discard, "", nil)
	if err == nil || !strings.Contains(err.Error(), installCommand(prefix)) {
		t.Errorf("got %v", err)
	}
}

func TestMatchesMayDifferOnlyInOrder(t *testing.T) {
	for got, same := range map[string]bool{"b\na": true, "a": false, "a\nc": false, "a\nb\nc": false} {
		if _, err := sameLines(got, "a\nb\n"); (err == nil) != same {
			t.Errorf("%q: got %v", got, err)
		}
	}
}

func TestOnlyTheServiceOfAPeerIsEnded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	sleep := exec.Command("sleep", "600")
	if err := sleep.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = sleep.Process.Kill()
		_ = sleep.Wait()
	}()
	// The first peer's file names a process that runs another program.
	for _, program := range []string{os.Args[0], sleep.Path} {
		err := withBench(t.Context(), "", func(b *bench) error {
			f, err := b.newFixture(agent{pkg: "peer", program: program, serviceFile: "service.json"})
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(f.Home, f.serviceFile), fmt.Appendf(nil, `{"pid": %d}`, sleep.Process.Pid), 0o600)
		})
		if running := alive(sleep.Process.Pid); err != nil || running == (program == sleep.Path) {
			t.Fatalf("after the row of %s: running is %v, %v", program, running, err)
		}
	}
}

func TestOneBlockOfTextEqualsAString(t *testing.T) {
	first := &scripted.Request{Body: []byte(
		`{"messages":[{"content":[{"type":"text","text":"a \"b\"","cache_control":{"type":"ephemeral"}}]},{"content":"c"}]}`)}
	for text, extends := range map[string]bool{`a \"b\"`: true, `a \"x\"`: false} {
		next := &scripted.Request{Body: []byte(`{"messages":[{"content":"` + text + `"},{"content":"c"},{"content":"d"}]}`)}
		if err := withPlainTexts(next).Extends(withPlainTexts(first)); (err == nil) != extends {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestCPUTimeOfARunningProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	if used := cpuTime([]int{os.Getpid()}); used <= 0 {
		t.Errorf("got %v", used)
	}
}
