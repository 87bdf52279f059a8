package methods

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
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/store"
)

// checkWait bounds the live check of a provider, which may have to load a model.
const checkWait = time.Minute

// Doctor checks all that a turn would need.
type Doctor struct {
	Resolver *resolve.Resolver
	Agents   *agent.Builder
	Store    *store.Store
	Status   func() api.DaemonState
}

// Route implements Group.
func (h *Doctor) Route(r Routes) { Handle(r, api.DaemonDoctor, h.diagnose) }

func (h *Doctor) diagnose(call Call, p api.DoctorParams) (api.Diagnosis, error) {
	place, err := resolve.Locate(call.Client, p.Cwd)
	if err != nil {
		return api.Diagnosis{}, err
	}
	state := h.Status()
	if err := call.Yield(); err != nil {
		return api.Diagnosis{}, err
	}
	checks := []api.Check{
		{Name: "daemon", OK: true, Summary: fmt.Sprintf("luc %s, pid %d, at %s", state.Version, state.PID, state.Socket)},
		h.storeCheck(),
	}
	resolved, err := h.Resolver.Resolve(call.Client, place, api.TurnOptions{})
	if err != nil {
		own, ownErr := h.Resolver.Settings.Load(config.Place{}, call.Client.Getenv)
		allowLandlock := ownErr == nil && own.Sandbox.AllowLandlock
		return api.Diagnosis{Checks: append(checks, failed("settings", err), h.sandboxCheck(allowLandlock))}, nil
	}
	settings := &Settings{Resolver: h.Resolver}
	trust, err := settings.trust(call, api.TrustParams{Cwd: place.Cwd})
	checks = append(checks,
		settingsCheck(resolved),
		rulesCheck(resolved),
		trustCheck(trust, resolved),
		h.sandboxCheck(resolved.Settings.Sandbox.AllowLandlock),
		h.shellCheck(call.Context, resolved),
		assetsCheck(resolved),
		h.providerCheck(call.Context, resolved, p),
	)
	return api.Diagnosis{Checks: checks}, err
}

func failed(name string, err error) api.Check {
	return api.Check{Name: name, Fatal: true, Summary: err.Error()}
}

func (h *Doctor) storeCheck() api.Check {
	blob, err := h.Store.Blobs.Put([]byte("check"))
	if err == nil {
		h.Store.Blobs.Remove(blob)
		_, err = h.Store.List(api.ListParams{Limit: 1})
	}
	if err != nil {
		return failed("store", fmt.Errorf("%w; free some space or mend the permissions of %s", err, h.Resolver.Places.State))
	}
	return api.Check{
		Name:    "store",
		OK:      h.Store.Repair == "",
		Summary: cmp.Or(h.Store.Repair, h.Resolver.Places.State+" can be read and written"),
	}
}

func settingsCheck(resolved *resolve.Resolved) api.Check {
	check := api.Check{Name: "settings", OK: true, Summary: "read from " + cmp.Or(strings.Join(resolved.Settings.Files, ", "), "no file")}
	for _, s := range resolved.Settings.Shown {
		if s.Source != "default" && !strings.HasPrefix(s.Key, "permission.") {
			check.Details = append(check.Details, fmt.Sprintf("%s: %s (%s)", s.Key, resolved.Secrets.Redact(s.Value), s.Source))
		}
	}
	for _, key := range resolved.Settings.Unused {
		check.Details = append(check.Details, "unused: "+key+" has no effect in luc")
	}
	if resolved.UnusedModel != "" {
		check.Details = append(check.Details, "unused: the model "+resolved.UnusedModel+
			" of Claude Code's settings, since ANTHROPIC_MODEL is set or the provider has no such model")
	}
	return check
}

func rulesCheck(resolved *resolve.Resolved) api.Check {
	check := api.Check{
		Name: "rules",
		OK:   true,
		Summary: fmt.Sprintf("new sessions start in the mode %s; rules besides the built-in ones: %d",
			resolved.Settings.Permission.Mode, len(resolved.Rules)),
	}
	for _, r := range resolved.Rules {
		check.Details = append(check.Details, fmt.Sprintf("%s %s (%s)", r.Action, r.Text, r.Source))
	}
	return check
}

func trustCheck(trust api.Trust, resolved *resolve.Resolved) api.Check {
	check := api.Check{
		Name:    "trust",
		OK:      trust.Trusted,
		Summary: "nothing in " + trust.Workspace + " waits for your trust",
		Details: slices.Concat(trust.Pending, resolved.Settings.Ignored),
	}
	if !trust.Trusted {
		check.Summary = "this is inactive until you run `luc trust`"
	}
	return check
}

func (h *Doctor) sandboxCheck(allowLandlock bool) api.Check {
	status := h.Resolver.Sandbox.Status(allowLandlock)
	check := api.Check{
		Name:    "sandbox",
		OK:      status.Level != "",
		Summary: cmp.Or(status.Level, "none, so the mode sandboxed asks before commands"),
	}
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
func (h *Doctor) shellCheck(ctx context.Context, resolved *resolve.Resolved) api.Check {
	env := &tool.Env{
		Dir:       "/",
		Workspace: "/",
		Environ:   resolved.Providers.Environ(),
		Umask:     resolved.Client.Umask,
		Processes: resolved.Providers.Processes,
		Blobs:     h.Store.Blobs,
	}
	var out strings.Builder
	call, _, err := resolved.Config().Tools.Standalone.Prepare(env, api.ToolCall{
		Tool:  "Bash",
		Input: json.RawMessage(`{"command":"echo $BASH $BASH_VERSION","timeout":10000}`),
	})
	if err == nil {
		_, err = call.Run(ctx, &out)
	}
	if err != nil {
		return api.Check{Name: "shell", Summary: fmt.Sprintf("commands cannot run: %v", err)}
	}
	return api.Check{Name: "shell", OK: true, Summary: strings.TrimSpace(out.String())}
}

func assetsCheck(resolved *resolve.Resolved) api.Check {
	set := resolved.Instructions()
	check := api.Check{Name: "assets", Details: set.Problems}
	for _, d := range resolved.Diagnostics() {
		check.Details = append(check.Details, d.String())
	}
	added := slices.DeleteFunc(resolved.Assets.All(), func(a api.Asset) bool { return a.Layer == api.BuiltIn })
	check.OK = len(check.Details) == 0
	check.Summary = fmt.Sprintf("instruction files: %d; extensions' assets, which `luc inspect` lists: %d; faults: %d",
		len(set.Files), len(added), len(check.Details))
	for _, file := range set.Files {
		check.Details = append(check.Details, file.Path)
	}
	for _, d := range resolved.Snapshot.Unused {
		check.Details = append(check.Details, "unused: "+d.String())
	}
	return check
}

func (h *Doctor) providerCheck(ctx context.Context, resolved *resolve.Resolved, p api.DoctorParams) api.Check {
	turnConfig := resolved.Config()
	chosen, err := h.Agents.ChooseModel(turnConfig, "", cmp.Or(p.Model, resolved.Model))
	if err != nil {
		return failed("provider", err)
	}
	where := chosen.Route.Model + " at " + chosen.Route.Endpoint
	if p.Offline {
		return api.Check{Name: "provider", OK: true, Summary: where + " is selected, and was not asked"}
	}
	ctx, cancel := context.WithTimeout(ctx, checkWait)
	defer cancel()
	began := time.Now()
	connection, err := chosen.Open(ctx)
	m := turnConfig.LoopModel(chosen, connection, "", 0)
	if err == nil {
		err = m.Ping(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %s", checkWait)
	}
	if refusal, refused := errors.AsType[*model.Error](err); err != nil && (!refused ||
		refusal.Kind == model.Transient && refusal.Status == 0) {
		err = fmt.Errorf("%w; check that the server runs, and the base URL and proxy", err)
	}
	if err != nil {
		return failed("provider", fmt.Errorf("%s: %w", where, err))
	}
	check := api.Check{
		Name:    "provider",
		OK:      true,
		Summary: fmt.Sprintf("%s answered in %s; its window is %d tokens", where, time.Since(began).Round(time.Millisecond), m.Budget.Window),
	}
	if m.Info.Window == 0 {
		check.Details = append(check.Details, "that window is a guess; set context_window to the real one")
	}
	if m.Info.Price == nil {
		check.Details = append(check.Details, "its price is not known; set models."+m.Name+".price.input and .output to see costs")
	}
	return check
}
