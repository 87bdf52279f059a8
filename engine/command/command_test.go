package command_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/command"
	et "github.com/luc-harness/luc/engine/internal/enginetest"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

func TestEachBuiltInCommandHasOneWayToRunAndNamesOfItsOwn(t *testing.T) {
	for _, c := range command.BuiltIn() {
		if (c.Run == nil) == (c.RunInTurn == nil) || c.Description == "" {
			t.Errorf("/%s needs a description, and either Run or RunInTurn", c.Name)
		}
	}
	all := command.Assets()
	et.Equal(t, "distinct names", len(asset.Resolve(all, true).Assets), len(all))
}

func TestWhatCountsAsACommand(t *testing.T) {
	skill := func(name string, layer api.AssetLayer, runs string, forUser bool) asset.Asset {
		about := api.Asset{Kind: api.KindSkill, Name: name, Layer: layer, Runs: runs}
		return asset.Asset{Asset: about, Content: asset.Content{Skill: &asset.Skill{ForUser: forUser}}}
	}
	assets := asset.Resolve(append(command.Assets(),
		skill("kit:deploy", api.BuiltIn, "", true),
		skill("private", api.BuiltIn, "", false),
		skill("held", api.ProjectAssets, "a script", true),
	), false)
	for text, want := range map[string]bool{
		"/help": true, "/COST": true, "/deploy\nnow": true, "/private": false, "/usr/bin is missing": false, "help": false, "/mcp__a__b": false,
	} {
		got, err := command.IsCommand(assets, api.Input{Text: text})
		et.Must(t, err)
		et.Equal(t, text, got, want)
	}
	fromHook, _ := command.IsCommand(assets, api.Input{Text: "/help", Origin: api.FromHook})
	et.Equal(t, "a hook's message", fromHook, false)
	_, err := command.IsCommand(assets, api.Input{Text: "/held"})
	et.Equal(t, "a command that waits for trust", api.CodeOf(err), api.CodeUntrusted)
}

func find(t *testing.T, name string) command.Found {
	found, err := command.Find(&asset.Registry{Assets: command.Assets()}, name)
	et.Must(t, err)
	return found
}

func TestRewindCountsOnlyThePromptsThatNoRewindHides(t *testing.T) {
	var page api.EventPage
	for i, p := range []api.Payload{
		api.SessionCreated{},
		api.UserMessage{Text: "first", Origin: api.FromUser},
		api.UserMessage{Text: "hidden", Origin: api.FromUser},
		api.SessionRewound{ToSeq: 2},
		api.UserMessage{Text: "from luc", Origin: api.FromHarness},
		api.UserMessage{Text: "second", Origin: api.FromUser},
	} {
		event, err := api.NewEvent("id", "", p)
		et.Must(t, err)
		event.Seq = uint64(i + 1)
		page.Events = append(page.Events, event)
	}
	var rewound api.RewindParams
	c := command.Context{Call: func(method string, params any) (any, error) {
		if method == api.SessionRewind.Name {
			rewound = params.(api.RewindParams)
		}
		return page, nil
	}}
	_, err := find(t, "rewind").Run(c, "2 files")
	et.Must(t, err)
	et.Equal(t, "the rewind", rewound, api.RewindParams{ToSeq: 1, Files: true})
	_, err = find(t, "rewind").Run(c, "3")
	et.Has(t, fmt.Sprint(err), "number only 2")
}

func TestShellSkipsTheApprovalOnlyWhereAPersonIsThere(t *testing.T) {
	for approvals, want := range map[api.ApprovalPolicy]api.TurnStatus{"": api.TurnCompleted, api.ApprovalsDeny: api.TurnFailed} {
		synctest.Test(t, func(t *testing.T) {
			w := et.NewWorld(t)
			bash := et.Tool("Bash", tool.Effects{Writes: []string{"/work/a"}}, func(context.Context) (string, error) { return "ran", nil })
			pipeline := loop.Pipeline{Tools: new(tool.Set).With(bash), Authority: et.Authority(), Env: w.Env(), Memory: tool.NewMemoryBudget(1)}
			caller := et.Runs(func(ctx context.Context, turn *session.Turn) error {
				_, err := find(t, command.Shell).RunInTurn(ctx, command.Turn{Turn: turn, Pipeline: pipeline}, "touch a")
				return err
			})
			options := api.TurnOptions{Approvals: approvals, Permissions: api.Permissions{PermissionMode: api.ModeDefault}}
			turnID := w.Send(session.Request{Caller: caller, Options: options}, session.Prompt{Input: api.Input{Text: "/shell"}})
			et.Equal(t, "approvals "+string(approvals), w.End(caller, turnID).Status, want)
		})
	}
}
