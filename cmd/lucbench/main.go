// Lucbench measures the real luc binary, with fsync on, against a scripted model
// on loopback, and prints a Markdown table. The memory rows need Linux.
//
//	go run ./cmd/lucbench [-luc PATH] [-scale N] [ROW...]
//	go run ./cmd/lucbench [-luc PATH] -peers DIR [-plot FILE] [ROW...]
//	go run ./cmd/lucbench [-luc PATH] -agent-sdk DIR
//
// The second form, for Linux, runs Codex, Claude Code, pi and opencode beside luc. The third runs
// a program of the Claude Agent SDK on luc and on Claude Code.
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

// rowTimeout ends a row that hangs.
const rowTimeout = 40 * time.Minute

const usage = `usage: lucbench [-luc PATH] [-scale N] [ROW...]
rows: %v

       lucbench [-luc PATH] -peers DIR [-plot FILE] [-budget TIME] [ROW...]
rows: %v; search runs only if it is named
Install the peers, with Node 22.19 or later, by
       %s

`

func main() {
	var c comparison
	luc := flag.String("luc", "", "the binary to measure (default: build one)")
	flag.IntVar(&c.scale, "scale", 1, "multiply the size of each row that has one; with -peers, that is only search")
	flag.StringVar(&c.prefix, "peers", "", "compare luc with the peers in this npm prefix (Linux)")
	flag.StringVar(&c.plot, "plot", "", "with -peers: draw the comparison in this SVG file")
	flag.DurationVar(&c.budget, "budget", 3*time.Second, "with -peers: repeat an agent's runs of a row until they have taken this long")
	venv := flag.String("agent-sdk", "", "compare luc with Claude Code, in this Python environment with "+agentSDKPackage+" (Linux)")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, usage, rowNames(1), comparisonNames(1), installCommand("DIR"))
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := start(c, *luc, *venv); err != nil {
		fmt.Fprintln(os.Stderr, "lucbench:", err)
		os.Exit(1)
	}
}

// start checks the flags, and runs either a comparison or the rows of luc alone.
func start(c comparison, luc, venv string) error {
	if c.scale < 1 {
		return errors.New("-scale must be 1 or more")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if venv != "" {
		if c.prefix+c.plot != "" || c.scale != 1 || flag.NArg() > 0 {
			return errors.New("-agent-sdk takes no rows, and no other flag than -luc")
		}
		return runAgentSDK(ctx, os.Stdout, luc, venv)
	}
	if c.prefix != "" {
		return c.run(ctx, os.Stdout, luc, flag.Args())
	}

	var err error
	flag.Visit(func(f *flag.Flag) {
		if f.Name == "plot" || f.Name == "budget" {
			err = fmt.Errorf("-%s needs -peers", f.Name)
		}
	})
	if err != nil {
		return err
	}
	return run(ctx, os.Stdout, luc, c.scale, flag.Args())
}

func checkNames(chosen, all []string) error {
	for _, name := range chosen {
		if !slices.Contains(all, name) {
			return fmt.Errorf("there is no row %q; choose from %v", name, all)
		}
	}
	return nil
}

// binary returns the absolute path of luc. If luc is "", it builds a binary that lasts until remove is called.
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

// run measures luc alone, and prints a table. It runs the named rows, or by default all but the slow ones.
func run(ctx context.Context, out io.Writer, luc string, scale int, only []string) error {
	if err := checkNames(only, rowNames(scale)); err != nil {
		return err
	}
	luc, remove, err := binary(luc)
	defer remove()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\n\n%s", describeMachine(), tableHead)
	var failures []error
	for _, r := range rowsAt(scale) {
		chosen := slices.Contains(only, r.name) || (len(only) == 0 && !r.slow)
		if !chosen || ctx.Err() != nil {
			continue
		}
		figures, err := r.run(ctx, luc, scale)
		printRow(out, r.name, figures, err)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	return errors.Join(append(failures, context.Cause(ctx))...)
}

// bench owns what one row opens, until the row ends.
type bench struct {
	ctx      context.Context
	luc      string
	scale    int // multiplies the row's size
	cleanups []func() error
}

// withBench gives some work a bench of its own, and cleans up afterwards.
func withBench(ctx context.Context, luc string, work func(*bench) error) error {
	ctx, cancel := context.WithTimeout(ctx, rowTimeout)
	b := &bench{ctx: ctx, luc: luc, scale: 1}
	err := work(b)
	cancel()
	for _, cleanup := range slices.Backward(b.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// equal returns an error that names what, unless got is want.
func equal[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}
