package methods

import (
	"cmp"
	"slices"

	codexsetup "github.com/luc-harness/luc/adapters/extension/codex"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/transcript/claude"
	"github.com/luc-harness/luc/adapters/transcript/codex"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/importer"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/tool"
)

// Migration brings over what the user has in Claude Code and Codex.
type Migration struct {
	Resolver *resolve.Resolver
	Importer *importer.Importer
}

// Route implements Group.
func (h *Migration) Route(r Routes) { Handle(r, api.MigrationRun, h.run) }

// origins is the project of a migration, and the folders of the two programs.
type origins struct {
	place     api.Session
	claudeDir string
	codexDir  string
}

func (h *Migration) run(call Call, p api.MigrateParams) (api.Migration, error) {
	result := api.Migration{
		Adoption: api.Adoption{Servers: []api.ServerState{}, Plugins: []api.Contents{}, Digest: tool.Digest(nil), Imported: p.Accept != ""},
		Sessions: []api.PastSession{},
	}
	from, err := h.locate(call, p.Cwd)
	if err != nil {
		return result, err
	}
	if err := call.Yield(); err != nil {
		return result, err
	}
	if p.Only != api.MigrateSessions { // first, so that the secrets of its servers are known for the sessions
		err = h.addSetup(call, from, p.Accept, &result)
	}
	if err == nil && p.Only != api.MigrateSetup {
		err = h.addSessions(call, from, &result)
	}
	return result, err
}

func (h *Migration) locate(call Call, cwd string) (from origins, err error) {
	from.place, err = resolve.Locate(call.Client, cwd)
	if err != nil {
		return from, err
	}
	home := cmp.Or(call.Client.Getenv("HOME"), h.Resolver.Places.User)
	from.claudeDir, err = disk.Resolve(from.place.Cwd, home, cmp.Or(call.Client.Getenv("CLAUDE_CONFIG_DIR"), "~/.claude"))
	if err != nil {
		return from, err
	}
	from.codexDir, err = disk.Resolve(from.place.Cwd, home, cmp.Or(call.Client.Getenv("CODEX_HOME"), "~/.codex"))
	return from, err
}

func (h *Migration) addSetup(call Call, from origins, accept string, result *api.Migration) error {
	plugins := (&Installs{Resolver: h.Resolver}).plugins(call.Client, from.place.Workspace)
	fromClaude, err := plugins.Import(call.Context, api.AdoptParams{Cwd: from.place.Cwd})
	if err != nil {
		return err
	}
	own := h.Resolver.Places
	fromCodex := codexsetup.Setup{
		Dir: from.codexDir, Home: own.Home, InstructionDirs: []string{from.claudeDir, own.Config, own.Home}, Files: h.Resolver.Files,
	}.Plan(fromClaude.Servers)
	result.Digest = tool.Digest([]byte(fromClaude.Digest + fromCodex.Digest()))
	if accept != "" {
		if accept != result.Digest {
			return api.Errorf(api.CodeInvalidParams, "the setup is not the one that was shown, so nothing was imported; start again to see it")
		}
		fromClaude, err = plugins.Import(call.Context, api.AdoptParams{Cwd: from.place.Cwd, Accept: fromClaude.Digest})
		if err != nil {
			return err
		}
		if err := fromCodex.Apply(); err != nil {
			return err
		}
	}
	result.Servers = fromClaude.Servers
	result.Servers = append(result.Servers, fromCodex.Servers()...)
	result.Plugins = fromClaude.Plugins
	result.Instructions = fromCodex.Instructions
	result.Skipped = slices.Concat(fromClaude.Skipped, fromCodex.Skipped)
	return nil
}

func (h *Migration) addSessions(call Call, from origins, result *api.Migration) error {
	ofClaude, claudeProblems := claude.Find(call.Context, from.claudeDir)
	ofCodex, codexProblems := codex.Find(call.Context, from.codexDir)
	report, err := h.Importer.Run(call.Context, importer.Request{
		Found:     slices.Concat(ofClaude, ofCodex),
		Workspace: from.place.Workspace,
		Locate:    func(dir string) (api.Session, error) { return resolve.Locate(call.Client, dir) },
		Prepare:   func(cwd string) (api.SessionCreated, tool.Secrets, error) { return h.prepare(call, cwd) },
		CheckName: checkName,
		DryRun:    !result.Imported,
	})
	result.Sessions = report.Sessions
	result.Unchanged = report.Unchanged
	result.Skipped = slices.Concat(result.Skipped, claudeProblems, codexProblems, report.Failures)
	return err
}

// prepare reads the assets afresh, because a server that was just added may name a secret.
func (h *Migration) prepare(call Call, cwd string) (api.SessionCreated, tool.Secrets, error) {
	resolved, err := h.Resolver.ResolveAt(call.Client, cwd)
	if err != nil {
		return api.SessionCreated{}, nil, err
	}
	settings, _, err := newSession(h.Resolver, call.Client, api.CreateParams{Cwd: cwd}, api.OriginImport)
	return settings, resolved.Secrets, err
}
