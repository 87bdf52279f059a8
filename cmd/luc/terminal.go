package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/luc-harness/luc/api/render"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// previewOutput returns where to print what a command is about to do. That is stderr if
// stdout is for JSON, or if the user will be asked and would not see stdout.
func previewOutput(asJSON, willAsk bool) io.Writer {
	if asJSON || willAsk && !isTerminal(os.Stdout) {
		return os.Stderr
	}
	return stdout
}

// confirmed asks a yes-or-no question on the terminal. Without a terminal, the answer is no.
func confirmed(ctx context.Context, question string) bool {
	if !isTerminal(os.Stdin) {
		return false
	}
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-ctx.Done():
		return false
	}
}

// readSecret reads standard input, without an echo if it is a terminal.
func readSecret(ctx context.Context, prompt string) (string, error) {
	fd := int(os.Stdin.Fd())
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, 1<<20)) }
	if state, err := term.GetState(fd); err == nil {
		fmt.Fprint(os.Stderr, render.Safe(prompt))
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(fd, state) }() // The echo must come back after an interrupt too.
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	var secret []byte
	done := make(chan error, 1)
	go func() {
		var err error
		secret, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(secret), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
