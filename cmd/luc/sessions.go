package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func sessionsCommand() *cobra.Command {
	return group("sessions", "List, search, fork, export and delete sessions",
		sessionsListCommand(), sessionsSearchCommand(), sessionsShowCommand(),
		sessionsRenameCommand(), sessionsMoveCommand(), sessionsCloseCommand(), sessionsForwardCommand(),
		sessionsCompactCommand(), sessionsForkCommand(), sessionsRewindCommand(),
		onDaemonMachine(sessionsExportCommand()), sessionsImportCommand(),
		sessionsRemoveCommand(), sessionsGCCommand(),
	)
}

func sessionsListCommand() *cobra.Command {
	list := func(ctx context.Context, c *sdk.Client, params api.ListParams, _ []string) (api.SessionPage, error) {
		return sdk.Call(ctx, c, api.SessionList, params)
	}
	return listingCommand("list", "List this workspace's sessions, newest first", argsBetween(0, 0), list)
}

func sessionsSearchCommand() *cobra.Command {
	search := func(ctx context.Context, c *sdk.Client, params api.ListParams, args []string) (api.SessionPage, error) {
		return sdk.Call(ctx, c, api.SessionSearch, api.SearchParams{Query: strings.Join(args, " "), ListParams: params})
	}
	return listingCommand("search TEXT", "List this workspace's sessions that contain TEXT", argsBetween(1, unlimited), search)
}

// A pageFunc fetches one page of sessions for a command's arguments.
type pageFunc func(ctx context.Context, c *sdk.Client, params api.ListParams, args []string) (api.SessionPage, error)

// listingCommand returns a command that fetches pages of sessions up to --limit, and prints them.
func listingCommand(use, short string, checkArgs cobra.PositionalArgs, fetch pageFunc) *cobra.Command {
	var limit uint
	var everywhere bool
	var asJSON bool
	var group string
	var statuses []string
	cmd := &cobra.Command{
		Use: use, Short: short, Args: checkArgs,
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params := api.ListParams{Cwd: "."}
			if everywhere || group != "" {
				params = api.ListParams{Hidden: everywhere, Group: group}
			}
			params.Status = strings.Join(statuses, ",")
			wanted := math.MaxInt32
			if limit > 0 {
				wanted = int(min(limit, math.MaxInt32))
			}
			sessions := []api.Session{}
			for len(sessions) < wanted {
				params.Limit = wanted - len(sessions)
				page, err := fetch(ctx, c, params, args)
				if err != nil {
					return err
				}
				sessions = append(sessions, page.Sessions...)
				params.Cursor = page.NextCursor
				if params.Cursor == "" {
					break
				}
			}
			if params.Cursor != "" {
				defer warn("there may be more; raise --limit, or give 0 for all")
			}
			if asJSON {
				return printJSON(sessions)
			}
			if len(sessions) == 0 && group+params.Status != "" {
				warn("no such sessions")
				return nil
			}
			return printSessions(sessions, everywhere)
		}),
	}
	cmd.Flags().BoolVarP(&everywhere, "all", "a", false, "include every workspace, and the sessions of subagents and schedules")
	cmd.Flags().StringVar(&group, "group", "", "list only the sessions of this `group`, from any workspace")
	cmd.Flags().StringSliceVar(&statuses, "status", nil, "list only the sessions in these `states`: "+strings.Join(api.ListStatuses(), ", "))
	cli.CompleteValues(cmd, "status", api.ListStatuses()...)
	cmd.Flags().UintVar(&limit, "limit", 50, "list at most this `number` of sessions, or 0 for all")
	return jsonFlag(cmd, &asJSON)
}

func printSessions(sessions []api.Session, everywhere bool) error {
	if len(sessions) == 0 {
		if everywhere {
			warn("no sessions")
		} else {
			warn("no sessions in this workspace; --all includes the others")
		}
		return nil
	}
	table := newTable()
	hasGroups := slices.ContainsFunc(sessions, func(s api.Session) bool { return s.Group != "" })
	row := func(id, status, used, name, state, group, dir, title string) {
		cells := []string{id, status, used, name, state}
		if hasGroups {
			cells = append(cells, group)
		}
		if everywhere {
			cells = append(cells, dir)
		}
		fmt.Fprintln(table, strings.Join(append(cells, title), "\t"))
	}
	row("ID", "STATUS", "USED", "NAME", "STATE", "GROUP", "DIRECTORY", "TITLE")
	for _, s := range sessions {
		used := s.UpdatedAt.Local().Format("2006-01-02 15:04")
		name := render.Line(cmp.Or(s.Name, "-"), 40)
		group := render.Line(cmp.Or(s.Group, "-"), 40)
		row(s.ID, string(s.Status), used, name, string(s.State()), group, render.Line(s.Cwd, 200), render.Line(s.Title, 60))
	}
	return table.Flush()
}

func sessionsShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "show ID", Short: "Print a session's history", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			session, err := sdk.Call(ctx, c, api.SessionGet, ref(args[0]))
			if err != nil {
				return err
			}
			if asJSON {
				return printHistoryJSON(session, c.History(ctx, session.ID))
			}
			return printHistory(session, c.History(ctx, session.ID))
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func printHistory(session api.Session, history iter.Seq2[api.Event, error]) error {
	header := fmt.Sprintf("session %s\ndirectory: %s\nmodel: %s\nstatus: %s\ntokens: %s",
		strings.TrimSpace(session.ID+" "+session.Name), session.Cwd, session.Model, session.Status, render.Bill(session.Bill))
	fmt.Fprintln(stdout, render.Safe(header))
	show := eventPrinter(false)
	for event, err := range history {
		if err != nil {
			return err
		}
		show(event)
	}
	return nil
}

func printHistoryJSON(session api.Session, history iter.Seq2[api.Event, error]) error {
	var events []api.Event
	for event, err := range history {
		if err != nil {
			return err
		}
		events = append(events, event)
	}
	return printJSON(struct {
		api.Session
		Events []api.Event `json:"events"`
	}{session, events})
}

// sessionCall returns a command that makes one call and prints the session's id.
func sessionCall[P any](use, short string, argCount int, method api.Method[P, api.Session], params func([]string) P) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: use, Short: short, Args: argsBetween(argCount, argCount),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			session, err := sdk.Call(ctx, c, method, params(args))
			if err != nil {
				return err
			}
			return printResult(session, session.ID, asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func sessionsRenameCommand() *cobra.Command {
	return sessionCall("rename ID NAME", "Name a session", 2, api.SessionUpdate, func(args []string) api.UpdateParams {
		return api.UpdateParams{SessionRef: ref(args[0]), Name: &args[1]}
	})
}

func sessionsMoveCommand() *cobra.Command {
	params := func(args []string) api.UpdateParams { return api.UpdateParams{SessionRef: ref(args[0]), Cwd: args[1]} }
	cmd := sessionCall("move ID DIR", "Change a session's directory, for example after you move a project", 2, api.SessionUpdate, params)
	cmd.Args = checkedArg(1, checkRemotePath)
	return cmd
}

func sessionsCloseCommand() *cobra.Command {
	params := func(args []string) api.SessionRef { return ref(args[0]) }
	return sessionCall("close ID", "End a session's turns and processes, and keep its history", 1, api.SessionClose, params)
}

func sessionsRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm ID...", Short: "Delete sessions permanently; their forks are not affected", Args: argsBetween(1, unlimited),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return forEach(ctx, args, func(id string) error {
				deleted, err := sdk.Call(ctx, c, api.SessionDelete, ref(id))
				if err != nil {
					return err
				}
				if tree := deleted.Worktree; tree != nil && tree.Kept != "" {
					defer warn(tree.Kept)
				}
				return printLine("deleted " + deleted.ID)
			})
		}),
	}
}

func sessionsGCCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "gc", Short: "Free the disk space of deleted sessions and empty worktrees", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			result, err := sdk.Call(ctx, c, api.SessionGC, api.Empty{})
			if err != nil {
				return err
			}
			text := fmt.Sprintf("the database went from %d to %d KiB; removed %d sessions and %d unused blobs",
				result.BytesBefore/1024, result.BytesAfter/1024, result.SessionsRemoved, result.BlobsRemoved)
			text += fmt.Sprintf("\nremoved %d empty worktrees; the copies for undo take %d KiB", result.WorktreesRemoved, result.CheckpointsKept/1024)
			if result.CheckpointsDropped > 0 {
				text += fmt.Sprintf(", without those of the %d sessions used longest ago", result.CheckpointsDropped)
			}
			return printResult(result, strings.TrimSpace(text+"\n"+result.WorktreesKept), asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}
