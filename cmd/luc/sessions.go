package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func sessionsCommand() *cobra.Command {
	return group("sessions", "List, read, copy and remove stored sessions",
		listing("list", "List this workspace's sessions, newest first", argsBetween(0, 0),
			func(ctx context.Context, c *sdk.Client, p api.ListParams, _ []string) (api.SessionPage, error) {
				return sdk.Call(ctx, c, api.SessionList, p)
			}),
		listing("search TEXT", "List this workspace's sessions that hold a text", argsBetween(1, -1),
			func(ctx context.Context, c *sdk.Client, p api.ListParams, args []string) (api.SessionPage, error) {
				return sdk.Call(ctx, c, api.SessionSearch, api.SearchParams{Query: strings.Join(args, " "), ListParams: p})
			}),
		showCommand(),
		sessionAction("rename ID NAME", "Name a session", 2, api.SessionUpdate,
			func(args []string) api.UpdateParams {
				return api.UpdateParams{SessionRef: ref(args[0]), Name: &args[1]}
			}),
		moveCommand(),
		sessionAction("close ID", "End a session's turns and processes, and keep its history", 1, api.SessionClose,
			func(args []string) api.SessionRef { return ref(args[0]) }),
		compactSessionCommand(), forkCommand(), rewindCommand(), orThere(exportCommand()), importCommand(), removeCommand(), collectCommand(),
	)
}

func moveCommand() *cobra.Command {
	cmd := sessionAction("move ID DIR", "Point a session at another directory, as after moving a project", 2, api.SessionUpdate,
		func(args []string) api.UpdateParams { return api.UpdateParams{SessionRef: ref(args[0]), Cwd: args[1]} })
	cmd.Args = checkedArg(1, checkRemotePath)
	return cmd
}

// sessionAction returns a command that makes one call and prints the session's id.
func sessionAction[P any](use, short string, argCount int, m api.Method[P, api.Session], params func([]string) P) *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: use, Short: short, Args: argsBetween(argCount, argCount),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			s, err := sdk.Call(ctx, c, m, params(args))
			return printResult(s, s.ID, asJSON, err)
		}),
	}, &asJSON)
}

type pageFunc func(context.Context, *sdk.Client, api.ListParams, []string) (api.SessionPage, error)

func listing(use, short string, args cobra.PositionalArgs, fetch pageFunc) *cobra.Command {
	var asJSON, everywhere bool
	var limit uint
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
		p, all := api.ListParams{Cwd: "."}, api.SessionPage{Sessions: []api.Session{}}
		if everywhere {
			p.Cwd, p.Hidden = "", true
		}
		for wanted := int(cmp.Or(min(limit, math.MaxInt32), math.MaxInt32)); len(all.Sessions) < wanted; {
			p.Limit, p.Cursor = wanted-len(all.Sessions), all.NextCursor
			page, err := fetch(ctx, c, p, args)
			if err != nil {
				return err
			}
			if all.Sessions, all.NextCursor = append(all.Sessions, page.Sessions...), page.NextCursor; page.NextCursor == "" {
				break
			}
		}
		if all.NextCursor != "" {
			defer warn("there may be more; raise --limit, or give 0 for all")
		}
		if asJSON {
			return printJSON(all.Sessions)
		}
		return printSessions(all.Sessions, everywhere)
	})}
	cmd.Flags().BoolVarP(&everywhere, "all", "a", false, "include every workspace, and the sessions of subagents and schedules")
	cmd.Flags().UintVar(&limit, "limit", 50, "the most sessions to list; 0 is all")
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
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	row := func(id, status, used, name, dir, title string) {
		if everywhere {
			name += "\t" + dir
		}
		fmt.Fprintln(table, strings.Join([]string{id, status, used, name, title}, "\t"))
	}
	row("ID", "STATUS", "USED", "NAME", "DIRECTORY", "TITLE")
	for _, s := range sessions {
		row(s.ID, string(s.Status), s.UpdatedAt.Local().Format("2006-01-02 15:04"), render.Line(cmp.Or(s.Name, "-"), 40), render.Line(s.Cwd, 200), render.Line(s.Title, 60))
	}
	return table.Flush()
}

func showCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: "show ID", Short: "Print a session's history", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			s, err := sdk.Call(ctx, c, api.SessionGet, ref(args[0]))
			if err != nil {
				return err
			}
			var events []api.Event
			show := func(e api.Event) { events = append(events, e) }
			if !asJSON {
				fmt.Fprintln(stdout, render.Safe(fmt.Sprintf("session %s\ndirectory: %s\nmodel: %s\nstatus: %s\ntokens: %s", strings.TrimSpace(s.ID+" "+s.Name),
					s.Cwd, s.Model, s.Status, render.Bill(s.Bill))))
				show = eventPrinter(false)
			}
			for event, err := range c.History(ctx, s.ID) {
				if err != nil {
					return err
				}
				show(event)
			}
			if !asJSON {
				return nil
			}
			return printJSON(struct {
				api.Session
				Events []api.Event `json:"events"`
			}{s, events})
		}),
	}, &asJSON)
}

func removeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm ID...", Short: "Delete sessions for good; their forks stay whole", Args: argsBetween(1, -1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return forEach(ctx, args, func(id string) error {
				s, err := sdk.Call(ctx, c, api.SessionDelete, ref(id))
				return printResult(nil, "deleted "+s.ID, false, err)
			})
		}),
	}
}

func collectCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: "gc", Short: "Give back the disk space of deleted sessions", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			r, err := sdk.Call(ctx, c, api.SessionGC, api.Empty{})
			return printResult(r, fmt.Sprintf("the database went from %d to %d KiB; removed %d sessions and %d unused blobs",
				r.BytesBefore>>10, r.BytesAfter>>10, r.SessionsRemoved, r.BlobsRemoved), asJSON, err)
		}),
	}, &asJSON)
}
