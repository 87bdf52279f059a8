// Lucbench measures the real luc binary, with fsync on, against a scripted model
// on loopback, and prints a Markdown table. The memory rows need Linux.
//
//	go run ./cmd/lucbench [-luc PATH] [-scale N] [ROW...]
//	go run ./cmd/lucbench [-luc PATH] -peers DIR [-plot FILE] [ROW...]
//
// The second form, for Linux, runs Codex, pi and opencode beside luc.
//
// It exits 1 if a row did not do its work. A missed target shows only in the table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
)

// row is one experiment. It fails unless the work that it timed was really done.
type row struct {
	name    string
	measure func(*bench) ([]figure, error)
	traits  trait
}

type trait int

const (
	// scalable rows have a size, which -scale multiplies.
	scalable trait = 1 << iota
	// lengthy rows run only when they are named.
	lengthy
)

func rows() []row {
	return []row{
		{"size", binarySize, 0},
		{"warm", warmStart, scalable},
		{"cold", coldStart, scalable},
		{"extended", extendedStart, scalable},
		{"request", firstRequest, 0},
		{"read", onBothWires(readGaps), scalable},
		{"long", onBothWires(longRunGap), 0},
		{"marathon", marathon, scalable},
		{"shell", onBothWires(shellGap), scalable},
		{"sandbox", sandboxCost, scalable},
		{"subagents", subagents, scalable},
		{"deltas", onBothWires(manyDeltas), scalable},
		{"sigint-model", interruptModel, 0},
		{"sigint-command", interruptCommand, 0},
		{"frame", firstFrame, scalable},
		{"echo", keyEcho, 0},
		{"libraries", terminalLibraries, 0},
		{"ten", tenWaiting, scalable},
		{"thousand", thousandWaiting, scalable},
		{"clients", hundredClients, scalable},
		{"sessions", manySessions, scalable},
		{"tail", longSessionTail, scalable},
		{"disk", diskAfterGC, scalable},
		{"browsers", manyBrowsers, 0},
		{"crashes", manyCrashes, 0},
		{"limits", limitsUnderACap, lengthy},
		{"soak", soak, lengthy},
	}
}

// rowTimeout ends a row that hangs.
const rowTimeout = soakTime + 10*time.Minute

const usage = `usage: lucbench [-luc PATH] [-scale N] [ROW...]
rows: %v

       lucbench [-luc PATH] -peers DIR [-plot FILE] [-budget TIME] [ROW...]
rows: %v
Install the peers with
       %s

`

func main() {
	var c comparison
	luc := flag.String("luc", "", "the binary to measure (default: build one)")
	flag.IntVar(&c.scale, "scale", 1, "multiply the size of each row that has one; with -peers, that is only search")
	flag.StringVar(&c.prefix, "peers", "", "compare luc with the peers in this npm prefix (Linux)")
	flag.StringVar(&c.plot, "plot", "", "with -peers: draw the comparison in this SVG file")
	flag.DurationVar(&c.budget, "budget", 5*time.Second, "with -peers: repeat an agent's runs of a row until they have taken this long")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, usage, names(1), comparisonNames(1), installCommand("DIR"))
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	flag.Visit(func(f *flag.Flag) {
		if c.prefix == "" && (f.Name == "plot" || f.Name == "budget") {
			err = fmt.Errorf("-%s needs -peers", f.Name)
		}
	})
	switch {
	case c.scale < 1:
		err = errors.New("-scale must be 1 or more")
	case c.prefix != "":
		err = c.run(ctx, os.Stdout, *luc, flag.Args())
	case err == nil:
		err = run(ctx, os.Stdout, *luc, c.scale, flag.Args())
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "lucbench:", err)
		os.Exit(1)
	}
}

func rowsAt(scale int) []row {
	return slices.DeleteFunc(rows(), func(r row) bool { return scale > 1 && r.traits&scalable == 0 })
}

func names(scale int) (all []string) {
	for _, r := range rowsAt(scale) {
		all = append(all, r.name)
	}
	return all
}

func checkNames(chosen, all []string) error {
	for _, name := range chosen {
		if !slices.Contains(all, name) {
			return fmt.Errorf("there is no row %q; choose from %v", name, all)
		}
	}
	return nil
}

// binary returns the absolute path of luc. Given none, it builds one that lasts until remove.
func binary(luc string) (path string, remove func(), err error) {
	if luc != "" {
		path, err = filepath.Abs(luc)
		return path, func() {}, err
	}
	dir, err := os.MkdirTemp("", "lucbench")
	if err == nil {
		path, err = rig.Build(dir, false)
	}
	return path, func() { _ = os.RemoveAll(dir) }, err
}

func run(ctx context.Context, out io.Writer, luc string, scale int, only []string) error {
	if err := checkNames(only, names(scale)); err != nil {
		return err
	}
	luc, remove, err := binary(luc)
	defer remove()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\n\n%s", machine(), tableHead)
	var failures []error
	for _, r := range rowsAt(scale) {
		if ctx.Err() != nil || (len(only) > 0 || r.traits&lengthy != 0) && !slices.Contains(only, r.name) {
			continue
		}
		figures, err := r.run(ctx, luc, scale)
		if printRow(out, r.name, figures, err); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	return errors.Join(append(failures, context.Cause(ctx))...)
}

func (r row) run(ctx context.Context, luc string, scale int) (figures []figure, err error) {
	err = onBench(ctx, luc, func(b *bench) error {
		b.scale = scale
		figures, err = r.measure(b)
		return err
	})
	for i := 0; scale > 1 && i < len(figures); i++ {
		figures[i].limit = 0 // the targets are for the usual sizes
	}
	return figures, err
}

// onBench gives some work a bench of its own, and clears it afterwards.
func onBench(ctx context.Context, luc string, work func(*bench) error) error {
	ctx, cancel := context.WithTimeout(ctx, rowTimeout)
	b := &bench{ctx: ctx, luc: luc, scale: 1}
	err := work(b)
	cancel()
	return errors.Join(err, b.close())
}
