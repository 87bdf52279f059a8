// Package command is the slash commands that need no model. Each is written
// against the protocol, so whatever one does a script can do, and each answers at
// once, also beside a running turn.
package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// Command is one of them.
type Command struct {
	api.Command
	Run func(c Context, arguments string) (Result, error)
}

// Context is what one run of a command has.
type Context struct {
	// Call makes a request as the client that gave the command.
	Call func(method string, params any) (any, error)
	// Create writes a file that must not exist yet, and returns its absolute path.
	Create  func(path string, data []byte) (string, error)
	Session api.Session
	// Delivery and Options are for a turn that the command starts.
	Delivery api.Delivery
	Options  api.TurnOptions
}

// Result is a command's answer.
type Result struct {
	// Text is Markdown.
	Text string
	// Failure, if set, fails the command's turn with that error, beside its Text.
	Failure string
	Wish    *api.Wish
	// TurnID, if set, is a turn that it has started, which answers in its place.
	TurnID string
}

// All returns the commands.
func All() []Command {
	return slices.Concat(historyCommands(), steeringCommands(), statusCommands(), setupCommands())
}

// define returns a command under each of its names.
func define(names, hint, description string, picker api.Picker, run func(Context, string) (Result, error)) (commands []Command) {
	for i, name := range strings.Fields(names) {
		if i > 0 {
			description = "The same as /" + commands[0].Name
		}
		commands = append(commands, Command{api.Command{Name: name, ArgumentHint: hint, Description: description, Picker: picker}, run})
	}
	return commands
}

func call[P, R any](c Context, m api.Method[P, R], params P) (R, error) {
	answer, err := c.Call(m.Name, params)
	result, _ := answer.(R)
	return result, err
}

func (c Context) ref() api.SessionRef { return api.SessionRef{SessionID: c.Session.ID} }

func (c Context) runtime() api.RuntimeParams { return api.RuntimeParams{SessionID: c.Session.ID} }

func say(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

func (r Result) wishing(kind api.WishKind, value string) Result {
	r.Wish = &api.Wish{Kind: kind, Value: value}
	return r
}

// listing returns lines as a block in which nothing is taken for Markdown.
func listing(lines []string, otherwise string) Result {
	if len(lines) == 0 {
		return Result{Text: otherwise}
	}
	return Result{Text: render.Fenced("", strings.Join(lines, "\n"))}
}

func usage(format string, args ...any) (Result, error) {
	return Result{}, api.Errorf(api.CodeInvalidParams, format, args...)
}

// firstWord parts the arguments after their first word.
func firstWord(arguments string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(arguments), " ")
	return word, strings.TrimSpace(rest)
}
