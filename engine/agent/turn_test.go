package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	et "github.com/luc-harness/luc/engine/internal/enginetest"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
)

// machine is everything outside the engine: it resolves Configs, and is their System.
type machine struct {
	*et.World
	agent.System // what a test does not expect to be called panics
	builder      *agent.Builder
	models       map[string]model.Provider
	tools        []tool.Tool
	settings     agent.Settings
	directory    string
	resolves     int
	opens        int
	toolOptions  api.TurnOptions
	reloads      int64
	broken       error
}

func onMachine(t *testing.T, test func(*testing.T, *machine)) {
	synctest.Test(t, func(t *testing.T) {
		m := &machine{World: et.NewWorld(t), directory: "first", models: map[string]model.Provider{}}
		m.settings = agent.Settings{Model: "main", MaxTurns: 10, MaxRepeats: 10, MaxSubagentDepth: 1, ReserveTokens: 1000}
		m.builder = &agent.Builder{
			Resolver:   m,
			Sessions:   m.Registry,
			Extensions: &extension.Runtimes{Sessions: m.Registry, Log: m.Log},
			Jobs:       &task.Jobs{Sessions: m.Registry, Blobs: m.Blobs},
			Blobs:      m.Blobs,
			Memory:     tool.NewMemoryBudget(1 << 30),
			TurnEnded:  func(*session.Turn, string, error) {},
		}
		test(t, m)
	})
}

func (m *machine) caller(key string) agent.Caller {
	return m.builder.Caller(session.ClientEnv{Variables: map[string]string{"KEY": key}})
}

func (m *machine) Reloads() int64                  { return m.reloads }
func (m *machine) Authority(string) loop.Authority { return et.Authority() }
func (m *machine) ToolEnv(string) tool.Env         { return m.Env() }
func (m *machine) DirectoryID(string) string       { return m.directory }
func (m *machine) Overview() string                { return "" }
func (m *machine) EndProcesses(string)             {}

func (m *machine) ServerStates(context.Context, hook.Session, string, bool) []api.ServerState {
	return nil
}

func (m *machine) ConfigFor(client session.ClientEnv, _ api.Session, _ api.TurnOptions) (*agent.Config, error) {
	m.resolves++
	forTurn := func(c agent.ToolContext) []tool.Tool {
		m.toolOptions = c.Options
		return c.Spawner.Tools()
	}
	standalone := new(tool.Set).With(m.tools...)
	return &agent.Config{
		Client:   client,
		Settings: m.settings,
		Restrictions: agent.Restrictions{
			RefusesModel: func(api.Route, bool) string { return "" },
			Effort:       func(effort api.Effort) api.Effort { return effort },
		},
		Reloads:          m.reloads,
		Assets:           &asset.Registry{Assets: append(task.BuiltInTypes(), command.Assets()...)},
		Skills:           agent.Skills{Hint: func(string) string { return "" }},
		Getenv:           client.Getenv,
		SelectModel:      m.selectModel,
		LoadInstructions: func() agent.Instructions { return agent.Instructions{} },
		Tools:            agent.Tools{Standalone: standalone, ForTurn: forTurn, Catalog: standalone.With(forTurn(agent.ToolContext{})...)},
		Checkpoints:      func() checkpoint.Workspace { return checkpoint.Workspace{} },
		System:           m,
		Extensions:       et.Adapters{},
	}, m.broken
}

func (m *machine) selectModel(name string, getenv func(string) string, _ func() (hook.Session, error)) (agent.ModelChoice, error) {
	if getenv("KEY") == "" {
		return agent.ModelChoice{}, api.Errorf(api.CodeNoProvider, "there is no key")
	}
	name = strings.TrimPrefix(name, "test/")
	open := func(context.Context) (agent.Connection, error) {
		m.opens++
		return agent.Connection{Provider: m.models[name]}, nil
	}
	return agent.ModelChoice{Provider: "test", ID: name, Route: api.Route{Model: "test/" + name}, Open: open}, nil
}

// toolThat adds a tool that does something to the machine.
func (m *machine) toolThat(name string, do func()) {
	m.tools = append(m.tools, et.Tool(name, tool.Effects{}, func(context.Context) (string, error) {
		do()
		return "ok", nil
	}))
}

func toolNames(request model.Request) (names []string) {
	for _, spec := range request.Tools {
		names = append(names, spec.Name)
	}
	return names
}

func TestAPromptThatBringsItsConfigResolvesNothing(t *testing.T) {
	onMachine(t, func(t *testing.T, m *machine) {
		m.toolThat("Work", func() {})
		m.models["main"] = et.Script(et.Calls("Work"), et.Calls("Work"))
		config, err := m.ConfigFor(session.ClientEnv{Variables: map[string]string{"KEY": "k"}}, m.Summary(), api.TurnOptions{})
		ended := m.Run(m.caller("k").WithConfig(m.Summary(), api.TurnOptions{}, config, err), "go")
		et.Equal(t, "the turn", []any{ended.Text, ended.Requests, m.resolves}, []any{"done", 3, 1})
	})
}

func TestToolsGetTheirTurnsOptionsAndNotThoseOfItsConfig(t *testing.T) {
	onMachine(t, func(t *testing.T, m *machine) {
		m.models["main"] = et.Script()
		config, err := m.ConfigFor(session.ClientEnv{Variables: map[string]string{"KEY": "k"}}, m.Summary(), api.TurnOptions{})
		caller := m.caller("k").WithConfig(m.Summary(), api.TurnOptions{}, config, err)
		request := session.Request{Caller: caller, Options: api.TurnOptions{TimeoutMS: 5000}}
		if _, err := m.Turns.Start(request, session.Prompt{Input: api.Input{Text: "go"}}); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		et.Equal(t, "the time limit", m.toolOptions.TimeoutMS, int64(5000))
	})
}

func TestAReloadReachesTheRunningTurnUnlessItIsBroken(t *testing.T) {
	onMachine(t, func(t *testing.T, m *machine) {
		m.toolThat("Reload", func() {
			m.toolThat("Added", func() {})
			m.reloads++
		})
		m.toolThat("Break", func() {
			m.broken = errors.New("bad YAML")
			m.reloads++
		})
		provider := et.Script(et.Calls("Reload"), et.Calls("Break"), et.Calls("Added"), et.Calls("Added"))
		m.models["main"] = provider
		et.Equal(t, "the turn", m.Run(m.caller("k"), "go").Status, api.TurnCompleted)
		requests := provider.Requests()
		et.Equal(t, "known at first", slices.Contains(toolNames(requests[0]), "Added"), false)
		et.Equal(t, "known at last", slices.Contains(toolNames(requests[4]), "Added"), true)
		et.Equal(t, "connections, of which the reload made one", m.opens, 2)
		et.Equal(t, "notes", et.Stored[api.Note](m.World), []api.Note{{Text: "The turn keeps its settings and extensions: bad YAML"}})
	})
}

func TestAFallbackTakesOverFromAModelThatRefuses(t *testing.T) {
	onMachine(t, func(t *testing.T, m *machine) {
		m.settings.FallbackModels = []string{"main", "spare"}
		m.models["main"] = et.Script(et.Answer{Err: &model.Error{Message: "no"}})
		m.models["spare"] = et.Script(et.Says("from the spare"))
		et.Equal(t, "the answer", m.Run(m.caller("k"), "go").Text, "from the spare")
		et.Equal(t, "switches", len(et.Stored[api.ModelSwitched](m.World)), 1)
	})
}

func TestAClientWithoutAKeyBorrowsTheSessionsLastProvider(t *testing.T) {
	onMachine(t, func(t *testing.T, m *machine) {
		m.models["main"] = et.Script()
		m.Run(m.caller("k"), "go")
		et.Equal(t, "the borrowing turn", m.Run(m.caller(""), "go").Status, api.TurnCompleted)
		et.Has(t, et.Stored[api.Note](m.World)[0].Text, "the session's last one")
		m.builder.ForgetProvider(m.ID)
		_, err := m.caller("").Plan(m.Summary(), api.TurnOptions{})
		et.Equal(t, "once it is forgotten", api.CodeOf(err), api.CodeNoProvider)
	})
}

func TestATurnEndsWhenItsDirectoryIsReplaced(t *testing.T) {
	onMachine(t, func(t *testing.T, m *machine) {
		m.toolThat("Replace", func() { m.directory = "second" })
		m.models["main"] = et.Script(et.Calls("Replace"))
		et.Equal(t, "the reason", m.Run(m.caller("k"), "go").Reason, api.ReasonDirectory)
	})
}

func TestAToolsOwnDeclarationSaysWhoIsToldOfIt(t *testing.T) {
	onMachine(t, func(t *testing.T, m *machine) {
		for _, name := range []string{"Plain", "ByHabit", "MainOnly"} {
			m.toolThat(name, func() {})
		}
		m.tools[1].Unlisted = true
		m.tools[2].Audience = tool.MainSession
		provider := et.Script(et.Calls(`Agent {"prompt":"look"}`))
		m.models["main"] = provider
		m.Run(m.caller("k"), "go")
		et.Equal(t, "the user's session", toolNames(provider.Requests()[0]), []string{"Plain", "MainOnly", "Agent", "TaskOutput", "ToolSearch"})
		et.Equal(t, "the subagent", toolNames(provider.Requests()[1]), []string{"Plain", "Agent", "TaskOutput", "ToolSearch"})
	})
}

func TestACostLimitNeedsAPrice(t *testing.T) {
	onMachine(t, func(t *testing.T, m *machine) {
		_, err := m.caller("k").Plan(m.Summary(), api.TurnOptions{MaxCostUSD: 1})
		et.Has(t, fmt.Sprint(err), "the price of test/main is not known")
	})
}
