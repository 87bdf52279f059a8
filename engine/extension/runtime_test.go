package extension_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	et "github.com/luc-harness/luc/engine/internal/enginetest"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// fixture is a session with one extension, which notes its starts and ends.
type fixture struct {
	*et.World
	runtimes *extension.Runtimes
	assets   *asset.Registry
	life     []string
	hooks    hook.Session
}

func withFixture(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{World: et.NewWorld(t)}
		f.runtimes = &extension.Runtimes{Sessions: f.Registry, Log: f.Log, Panicked: func(cause any, _ []byte) { t.Error(cause) }}
		f.Observe = f.runtimes.Observe
		start := func(s hook.Session) hook.Instance {
			f.hooks = s
			f.life = append(f.life, "start "+s.Facts().Getenv("WHO"))
			return hook.Instance{Close: func(why hook.Closing) { f.life = append(f.life, string(why)) }}
		}
		f.assets = &asset.Registry{Assets: []asset.Asset{{Asset: api.Asset{Kind: api.KindHost}, Content: asset.Content{Extension: start}}}}
		test(t, f)
	})
}

func (f *fixture) setup(who string) extension.Setup {
	client := session.ClientEnv{Variables: map[string]string{"WHO": who}}
	return extension.Setup{
		Session:      f.Summary(),
		Client:       client,
		Caller:       et.Completes(),
		Assets:       f.assets,
		HooksEnabled: true,
		Environ:      func() []string { return nil },
		Getenv:       client.Getenv,
		Adapters:     et.Adapters{},
	}
}

// turn runs a turn that holds the extensions while during runs.
func (f *fixture) turn(setup extension.Setup, last bool, during func(*extension.Lease, *session.Turn)) {
	f.Run(et.Runs(func(ctx context.Context, turn *session.Turn) error {
		lease := f.runtimes.Lease(ctx, setup, turn)
		defer lease.Release(last)
		defer lease.Withdraw()
		if during != nil {
			during(lease, turn)
		}
		return nil
	}), "go")
	synctest.Wait()
}

func TestExtensionsOutlastTurnsUntilAReload(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		setup := f.setup("user")
		f.turn(setup, false, nil)
		f.turn(setup, false, nil)
		setup.Reloads++
		f.turn(setup, true, nil)
		et.Equal(t, "life", f.life, []string{"start user", "reload", "start user", "close"})
		et.Equal(t, "runtime left", f.runtimes.Find(f.ID), nil)
	})
}

func TestAReadNeverChangesTheEnvironmentThatATurnLeft(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.runtimes.Inspect(f.setup("reader"))
		f.turn(f.setup("user"), false, nil)
		reloaded := f.setup("reader")
		reloaded.Reloads++
		f.runtimes.Inspect(reloaded)
		et.Equal(t, "life", f.life, []string{"start reader", "reload", "start user"})
		et.Equal(t, "environment", f.hooks.Facts().Getenv("WHO"), "user")
	})
}

func TestNobodyElseClosesOrChangesWhatATurnHolds(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.turn(f.setup("user"), false, func(lease *extension.Lease, _ *session.Turn) {
			other := f.setup("other")
			other.Reloads++
			f.runtimes.Use(other)
			lease.Runtime.Close()
		})
		et.Equal(t, "life", f.life, []string{"start user"})
		et.Equal(t, "environment", f.hooks.Facts().Getenv("WHO"), "user")
	})
}

func TestATurnsEndStopsWhatAnExtensionDoesInIt(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		var during error
		f.turn(f.setup("user"), false, func(lease *extension.Lease, turn *session.Turn) {
			entered := make(chan struct{})
			lease.Publish(&extension.ActiveTurn{Turn: turn, Consult: func(ctx context.Context, _, _, _ string) (string, error) {
				close(entered)
				<-ctx.Done()
				return "", context.Cause(ctx)
			}})
			go func() { _, during = f.hooks.Consult(context.Background(), "", "", "question") }()
			<-entered
		})
		et.Has(t, fmt.Sprint(during), "its turn has ended")
		_, after := f.hooks.Consult(t.Context(), "", "", "question")
		et.Equal(t, "between turns", after, extension.ErrNoTurn)
	})
}

func TestAFaultBetweenTurnsIsShownOnceWithoutSecrets(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		setup := f.setup("user")
		setup.Secrets = tool.NewSecrets("fake-secret-0123456789")
		f.turn(setup, false, nil)
		for range 2 {
			f.hooks.Report(api.Diagnostic{Message: "refused fake-secret-0123456789"})
		}
		notes := et.Stored[api.Note](f.World)
		et.Equal(t, "notes", len(notes), 1)
		et.Has(t, notes[0].Text, "refused "+tool.Redacted)
	})
}

func TestOnlyAManifestReplacesABuiltInTool(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		named := func(name, description string) tool.Tool {
			return tool.Tool{Spec: api.ToolSpec{Name: name, Description: description}}
		}
		offering := func(kind api.AssetKind, tools ...tool.Tool) asset.Asset {
			instance := hook.Instance{Tools: func(context.Context) []tool.Tool { return tools }}
			return asset.Asset{Asset: api.Asset{Kind: kind}, Content: asset.Content{Extension: func(hook.Session) hook.Instance { return instance }}}
		}
		f.assets.Assets = []asset.Asset{
			offering(api.KindHost, named("Read", "host"), named("mcp__a__b", "host"), named("Own", "host")),
			offering(api.KindTool, named("Bash", "manifest")),
		}
		runtime := f.runtimes.Inspect(f.setup("user"))
		set := runtime.Instances().Offer(t.Context()).AddTo(new(tool.Set).With(named("Bash", "luc"), named("Read", "luc")))
		want := []api.ToolSpec{{Name: "Bash", Description: "manifest"}, {Name: "Read", Description: "luc"}, {Name: "Own", Description: "host"}}
		et.Equal(t, "tools", set.Specs(), want)
		et.Equal(t, "faults", len(runtime.Faults.All()), 2)
	})
}
