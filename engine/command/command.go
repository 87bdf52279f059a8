// Package command is the slash commands: luc's own, and the lookup that also finds
// those of extensions.
//
// To add a command, add an entry to one of the lists that BuiltIn joins.
package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
)

// Command is a slash command of luc's own. Exactly one of Run and RunInTurn is set.
type Command struct {
	Name string
	// Alias is a second name.
	Alias        string
	ArgumentHint string
	Description  string
	// Picker is what an interactive client offers when no argument is given.
	Picker api.Picker

	// Run answers at once, also beside a running turn. It is written against the
	// protocol, so a script can do whatever it does.
	Run func(c Context, arguments string) (Result, error)
	// RunInTurn is for a command that needs the model or the tools. It waits in the
	// session's queue like a prompt.
	RunInTurn func(ctx context.Context, t Turn, arguments string) (hook.Expansion, error)
}

// BuiltIn returns luc's own commands.
func BuiltIn() []Command {
	return slices.Concat(
		historyCommands(), changeCommands(), taskCommands(), steeringCommands(), statusCommands(), setupCommands(), turnCommands(),
	)
}

// Context is what Command.Run has.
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

// Result is the answer of Command.Run.
type Result struct {
	// Text is Markdown.
	Text string
	// Failure, if set, fails the command's turn with that error, beside its Text.
	Failure string
	// Wish, if set, asks the client to do something, such as to switch sessions.
	Wish *api.Wish
	// TurnID, if set, is a turn that the command has started, which answers in its place.
	TurnID string
}

func call[P, R any](c Context, m api.Method[P, R], params P) (R, error) {
	answer, err := c.Call(m.Name, params)
	result, _ := answer.(R)
	return result, err
}

func (c Context) ref() api.SessionRef { return api.SessionRef{SessionID: c.Session.ID} }

func (c Context) runtime() api.RuntimeParams { return api.RuntimeParams{SessionID: c.Session.ID} }

func say(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

func (r Result) withWish(kind api.WishKind, value string) Result {
	r.Wish = &api.Wish{Kind: kind, Value: value}
	return r
}

// listing returns lines as a block in which nothing is taken for Markdown.
func listing(lines []string, ifEmpty string) Result {
	if len(lines) == 0 {
		return Result{Text: ifEmpty}
	}
	return Result{Text: render.Fenced("", strings.Join(lines, "\n"))}
}

func usageError(format string, args ...any) (Result, error) {
	return Result{}, api.Errorf(api.CodeInvalidParams, format, args...)
}

// firstWord parts the arguments after their first word.
func firstWord(arguments string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(arguments), " ")
	return word, strings.TrimSpace(rest)
}
