package command

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

func statusCommands() []Command {
	return []Command{
		{Name: "help", Description: "List the commands", Run: help},
		{Name: "version", Description: "Show the daemon's version", Run: version},
		{Name: "status", Alias: "session", Description: "Describe the session", Run: status},
		{Name: "usage", Alias: "cost", Description: "Show the session's tokens and cost", Run: usage},
		{Name: "stats", Description: "Count the session's turns and calls, and where the time went", Run: stats},
		{Name: "context", Description: "Show what fills the window", Run: contextBreakdown},
		{Name: "files", ArgumentHint: "[text]", Description: "Find files of the workspace by name", Run: files},
		{Name: "keybindings", Alias: "keys", Description: "Show the keys", Run: keybindings},
	}
}

func version(c Context, _ string) (Result, error) {
	daemon, err := call(c, api.DaemonStatus, api.Empty{})
	return say("luc %s", daemon.Version), err
}

func usage(c Context, _ string) (Result, error) {
	return Result{Text: render.Bill(c.Session.Bill)}, nil
}

func contextBreakdown(c Context, _ string) (Result, error) {
	b, err := call(c, api.SessionContext, api.ContextParams{SessionID: c.Session.ID})
	return listing([]string{render.Breakdown(b)}, ""), err
}

func keybindings(Context, string) (Result, error) {
	return say("Keys belong to each client. In the terminal interface, which `luc` starts, this command lists them.").withWish(
		api.WishKeys, ""), nil
}

func help(c Context, _ string) (Result, error) {
	list, err := call(c, api.CommandList, c.runtime())
	var lines []string
	for _, command := range list.Commands {
		lines = append(lines, fmt.Sprintf("- `%s`: %s", strings.TrimSpace("/"+command.Name+" "+command.ArgumentHint),
			render.Line(command.Description, 100)))
	}
	return Result{Text: strings.Join(lines, "\n")}, err
}

func status(c Context, _ string) (Result, error) {
	s, err := call(c, api.SessionGet, c.ref())
	lines := []string{"session:   " + strings.TrimSpace(s.ID+" "+s.Name), "directory: " + s.Cwd}
	if s.Worktree != nil {
		lines = append(lines, "worktree:  on "+s.Worktree.Branch+", from "+s.Worktree.From)
	}
	return listing(append(lines,
		"model:     "+cmp.Or(s.Model, "none; /login sets one up"),
		"mode:      "+string(s.Mode()),
		fmt.Sprintf("status:    %s; %d prompts queued, %d tasks running", s.Status, s.Queued, s.Tasks),
		"tokens:    "+render.Bill(s.Bill),
	), ""), err
}

func stats(c Context, _ string) (Result, error) {
	traces, err := render.Traces(c.log())
	counts, times := map[string]int{}, map[string]float64{}
	for _, trace := range traces {
		for _, span := range trace.Spans {
			name := span.Kind
			if tool, _, _ := strings.Cut(span.What, " "); name == "tool" {
				name += " " + strings.TrimSuffix(tool, ":")
			}
			counts[name]++
			times[name] += span.DurationMS
		}
	}
	lines := []string{fmt.Sprintf("%d turns, %d events", len(traces), c.Session.LastSeq)}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("%6d  %9s  %s", counts[name], render.Duration(times[name]), name))
	}
	return listing(lines, ""), err
}

func files(c Context, query string) (Result, error) {
	found, err := call(c, api.WorkspaceFiles, api.FilesParams{Cwd: c.Session.Cwd, Query: query})
	if found.More {
		found.Paths = append(found.Paths, "… and more; give some of the name")
	}
	return listing(found.Paths, "No file fits that."), err
}
