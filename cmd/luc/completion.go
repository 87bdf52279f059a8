package main

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

const (
	// completionTimeout is how long a shell may be kept waiting.
	completionTimeout = 3 * time.Second
	maxCompletions    = 50
)

// addCompletions reads what each argument is from the command's usage line, so a
// new command needs nothing more.
func addCompletions(cmd *cobra.Command) {
	if cmd.Flags().Lookup("resume") != nil {
		_ = cmd.RegisterFlagCompletionFunc("resume", completeSessions) // This fails only for a missing flag.
	}
	if cmd.Flags().Lookup("group") != nil {
		_ = cmd.RegisterFlagCompletionFunc("group", completeGroups)
	}
	if cmd.HasParent() && !cmd.HasSubCommands() && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completeArgument
	}
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	switch name := argumentName(cmd, len(args)); name {
	case "":
		return nil, cobra.ShellCompDirectiveNoFileComp
	case "ID":
		return completeSessions(cmd, args, typed)
	case "GROUP":
		return completeGroups(cmd, args, typed)
	case "APPROVAL", "QUESTION", "DIALOG":
		return completePending(cmd, name, typed), daemonDirective
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// argumentName returns what the usage line calls the argument at an index, or "" if there is no such argument.
func argumentName(cmd *cobra.Command, index int) string {
	names := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use))[1:]
	if len(names) == 0 {
		return ""
	}
	last := len(names) - 1
	if index > last && !strings.Contains(names[last], "...") {
		return ""
	}
	return strings.TrimSuffix(names[min(index, last)], "...")
}

// daemonDirective goes with completions from the daemon, which are in order of relevance.
const daemonDirective = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder

// completeSessions offers this workspace's sessions, or else any that fit. It starts
// the daemon, since only the daemon reads the store. An idle daemon exits by itself.
func completeSessions(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	const limit = 1000
	found := completions{typed: typed}
	askDaemonQuietly(cmd, true, func(ctx context.Context, c *sdk.Client) {
		here := api.ListParams{Cwd: ".", Limit: limit}
		anywhere := api.ListParams{Hidden: typed != "", Limit: limit}
		for _, params := range []api.ListParams{here, anywhere} {
			page, _ := sdk.Call(ctx, c, api.SessionList, params) // After an error, there is nothing to offer.
			for _, session := range page.Sessions {
				found.addSession(session)
			}
			if len(found.list) > 0 {
				return
			}
		}
	})
	return found.list, daemonDirective
}

// completeGroups offers the groups of the sessions that were used last.
func completeGroups(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	found := completions{typed: typed}
	askDaemonQuietly(cmd, true, func(ctx context.Context, c *sdk.Client) {
		page, _ := sdk.Call(ctx, c, api.SessionList, api.ListParams{Limit: 1000}) // After an error, there is nothing to offer.
		seen := map[string]bool{"": true}
		for _, session := range page.Sessions {
			if !seen[session.Group] {
				found.add(session.Group, session.Title)
			}
			seen[session.Group] = true
		}
	})
	return found.list, daemonDirective
}

// completePending offers the ids of the waiting requests of one kind. Once something is typed, it also
// offers the names of the sessions that wait for one.
func completePending(cmd *cobra.Command, kind, typed string) []cobra.Completion {
	found := completions{typed: typed}
	askDaemonQuietly(cmd, false, func(ctx context.Context, c *sdk.Client) {
		pending, _ := sdk.Call(ctx, c, api.ApprovalList, api.ApprovalFilter{}) // After an error, there is nothing to offer.
		switch kind {
		case "APPROVAL":
			for _, approval := range pending.Approvals {
				found.add(approval.ApprovalID, approval.Tool+" "+render.Subject(api.ToolCall{Tool: approval.Tool, Input: approval.Input}))
			}
		case "QUESTION":
			for _, asked := range pending.Questions {
				first := ""
				if len(asked.Questions) > 0 {
					first = asked.Questions[0].Question
				}
				found.add(asked.QuestionID, first)
			}
		case "DIALOG":
			for _, action := range pending.Actions {
				found.add(action.ActionID, action.By)
			}
		}
		page, _ := sdk.Call(ctx, c, api.SessionList, api.ListParams{Status: "waiting"})
		for _, session := range page.Sessions {
			if typed != "" && session.Waiting != nil && strings.EqualFold(string(session.Waiting.Kind), kind) {
				found.add(session.Name, session.Waiting.What)
			}
		}
	})
	return found.list
}

// askDaemonQuietly calls ask if the daemon can be reached in time. It prints nothing,
// whatever goes wrong, and never replaces an older daemon.
func askDaemonQuietly(cmd *cobra.Command, mayStart bool, ask func(context.Context, *sdk.Client)) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	options := clientOptions("luc completion")
	options.Build = api.Build{}
	options.Notice = nil
	options.NoStart = !mayStart
	c, err := sdk.Dial(ctx, options)
	if err != nil {
		return
	}
	defer c.Close()
	ask(ctx, c)
}

// completions collects the words that start with what the user has typed.
type completions struct {
	typed string
	list  []cobra.Completion
}

// add adds a word that fits, unless a shell would make something else of it.
func (c *completions) add(word, description string) {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./+", r)
	}
	isPlainWord := !strings.HasPrefix(word, "-") && !strings.ContainsFunc(word, special)
	if isPlainWord && strings.HasPrefix(word, c.typed) && len(c.list) < maxCompletions {
		c.list = append(c.list, cobra.CompletionWithDesc(word, render.Line(description, 70)))
	}
}

// addSession adds a session's name and its id.
func (c *completions) addSession(session api.Session) {
	description := cmp.Or(session.Title, "no prompt yet")
	if session.Status != api.StatusIdle {
		description = "[" + string(session.Status) + "] " + description
	}
	if session.Name != "" {
		c.add(session.Name, description)
		description = session.Name + ": " + description
	}
	c.add(session.ID, description)
}
