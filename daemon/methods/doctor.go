package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/rpc/server"
)

// checkWait bounds the live check of a provider, which may have to load a model.
const checkWait = time.Minute

func (c *client) doctor(call *server.Call, p api.DoctorParams) (d api.Diagnosis, err error) {
	m := *c.caller // a later initialize changes the original
	cwd, _, err := m.locate(p.Cwd)
	if err != nil {
		return d, err
	}
	state, _ := c.host.status(call, api.Empty{})
	if err := call.Yield(); err != nil {
		return d, err
	}
	d.Checks = []api.Check{
		{Name: "daemon", OK: true, Summary: fmt.Sprintf("luc %s, pid %d, at %s", state.Version, state.PID, state.Socket)},
		m.storeCheck(),
	}
	t, err := m.termsAt(cwd)
	if err != nil {
		d.Checks = append(d.Checks, failed("settings", err), m.sandboxCheck(m.ownSettings().Sandbox.AllowLandlock))
		return d, nil
	}
	trust, err := authorityMethods{&m}.trust(call, api.TrustParams{Cwd: cwd})
	d.Checks = append(d.Checks, settingsCheck(t), rulesCheck(t), trustCheck(trust, t), m.sandboxCheck(t.Sandbox.AllowLandlock),
		m.shellCheck(call.Context, t), m.assetsCheck(t), m.providerCheck(call.Context, t, p))
	return d, err
}

func failed(name string, err error) api.Check {
	return api.Check{Name: name, Fatal: true, Summary: err.Error()}
}

func (c *caller) storeCheck() api.Check {
	blob, err := c.store.Blobs.Put([]byte("check"))
	if err == nil {
		c.store.Blobs.Remove(blob)
		_, err = c.store.List(api.ListParams{Limit: 1})
	}
	if err != nil {
		return failed("store", fmt.Errorf("%w; free some space or mend the permissions of %s", err, c.own.State))
	}
	return api.Check{Name: "store", OK: c.store.Repair == "", Summary: cmp.Or(c.store.Repair, c.own.State+" can be read and written")}
}

func settingsCheck(t terms) api.Check {
	check := api.Check{Name: "settings", OK: true, Summary: "read from " + cmp.Or(strings.Join(t.Files, ", "), "no file")}
	for _, s := range t.Shown {
		if s.Source != "default" && !strings.HasPrefix(s.Key, "permission.") {
			check.Details = append(check.Details, fmt.Sprintf("%s: %s (%s)", s.Key, t.secrets.Redact(s.Value), s.Source))
		}
	}
	for _, key := range t.Unused {
		check.Details = append(check.Details, "unused: "+key+" has no effect in luc")
	}
	if t.unusedModel != "" {
		check.Details = append(check.Details, "unused: the model "+t.unusedModel+" of Claude Code's settings, since ANTHROPIC_MODEL is set or the provider has no such model")
	}
	return check
}

func rulesCheck(t terms) api.Check {
	check := api.Check{Name: "rules", OK: true, Summary: fmt.Sprintf("new sessions start in the mode %s; rules besides the built-in ones: %d", t.Permission.Mode, len(t.rules))}
	for _, r := range t.rules {
		check.Details = append(check.Details, fmt.Sprintf("%s %s (%s)", r.Action, r.Text, r.Source))
	}
	return check
}

func trustCheck(trust api.Trust, t terms) api.Check {
	check := api.Check{Name: "trust", OK: trust.Trusted, Summary: "nothing in " + trust.Workspace + " waits for your trust", Details: slices.Concat(trust.Pending, t.Ignored)}
	if !trust.Trusted {
		check.Summary = "this is inactive until you run `luc trust`"
	}
	return check
}

func (s *services) sandboxCheck(allowLandlock bool) api.Check {
	status := s.sandbox.Status(allowLandlock)
	check := api.Check{Name: "sandbox", OK: status.Level != "", Summary: cmp.Or(status.Level, "none, so the mode sandboxed asks before commands")}
	if status.Why != "" {
		check.Summary += ": " + status.Why
	}
	for _, line := range status.Enforced {
		check.Details = append(check.Details, "enforced: "+line)
	}
	for _, line := range status.NotEnforced {
		check.Details = append(check.Details, "not enforced: "+line)
	}
	return check
}

// shellCheck runs a command as the model would.
func (c *caller) shellCheck(ctx context.Context, t terms) api.Check {
	env := &tool.Env{Dir: "/", Workspace: "/", Environ: t.setup.Environ(), Umask: c.umask, Processes: t.setup.Processes, Blobs: c.store.Blobs}
	var out strings.Builder
	call, _, err := c.tools.Prepare(env, api.ToolCall{Tool: "Bash", Input: json.RawMessage(`{"command":"echo $BASH $BASH_VERSION","timeout":10000}`)})
	if err == nil {
		_, err = call.Run(ctx, &out)
	}
	if err != nil {
		return api.Check{Name: "shell", Summary: fmt.Sprintf("commands cannot run: %v", err)}
	}
	return api.Check{Name: "shell", OK: true, Summary: strings.TrimSpace(out.String())}
}

func (c *caller) assetsCheck(t terms) api.Check {
	set := c.newPrompter(api.Session{Cwd: t.places.Cwd, Workspace: t.places.Workspace}, api.TurnOptions{}, t).instructions
	check := api.Check{Name: "assets", Details: set.Problems}
	for _, d := range t.diagnostics() {
		check.Details = append(check.Details, d.String())
	}
	added := slices.DeleteFunc(t.assets.All(), func(a api.Asset) bool { return a.Layer == api.BuiltIn })
	check.OK, check.Summary = len(check.Details) == 0, fmt.Sprintf("instruction files: %d; extensions' assets, which `luc inspect` lists: %d; faults: %d", len(set.Files), len(added), len(check.Details))
	for _, file := range set.Files {
		check.Details = append(check.Details, file.Path)
	}
	for _, d := range t.snapshot.Unused {
		check.Details = append(check.Details, "unused: "+d.String())
	}
	return check
}

func (c *caller) providerCheck(ctx context.Context, t terms, p api.DoctorParams) api.Check {
	chosen, err := c.providers.choose("", cmp.Or(p.Model, t.modelName), t.setup)
	if err != nil {
		return failed("provider", err)
	}
	where := chosen.Route().Model + " at " + chosen.Endpoint
	if p.Offline {
		return api.Check{Name: "provider", OK: true, Summary: where + " is selected, and was not asked"}
	}
	ctx, cancel := context.WithTimeout(ctx, checkWait)
	defer cancel()
	began := time.Now()
	connection, err := chosen.Open(ctx)
	m := t.model(chosen.Choice, connection, api.TurnOptions{}, 0)
	if err == nil {
		err = m.Ping(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %s", checkWait)
	}
	if refusal, refused := errors.AsType[*model.Error](err); err != nil && (!refused || refusal.Kind == model.Transient && refusal.Status == 0) {
		err = fmt.Errorf("%w; check that the server runs, and the base URL and proxy", err)
	}
	if err != nil {
		return failed("provider", fmt.Errorf("%s: %w", where, err))
	}
	check := api.Check{Name: "provider", OK: true, Summary: fmt.Sprintf("%s answered in %s; its window is %d tokens", where, time.Since(began).Round(time.Millisecond), m.Budget.Window)}
	if m.Info.Window == 0 {
		check.Details = append(check.Details, "that window is a guess; set context_window to the real one")
	}
	if m.Info.Price == nil {
		check.Details = append(check.Details, "its price is not known; set models."+m.Name+".price.input and .output to see costs")
	}
	return check
}
