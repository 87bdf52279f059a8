package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/window"
)

// defaultWindow is taken for a model of which nothing is known.
const defaultWindow = 128_000

// chooseModels finds the turn's model and the fallbacks that can stand in for it.
func (a *assembly) chooseModels() error {
	sessionID := lender(a.session)
	a.terms.setup.Act = a.providerAction
	first, err := a.providers.choose(sessionID, cmp.Or(a.options.Model, a.terms.modelName), a.terms.setup)
	if err = cmp.Or(err, a.meant(first), a.usable(first)); err != nil {
		return err
	}
	if a.chain = []selection{first}; first.borrowed {
		a.note("This client's environment names no provider, so the turn uses the session's last one: %s at %s.", first.Route().Model, first.Endpoint)
	}
	for _, name := range a.terms.FallbackModels {
		next, err := a.providers.choose(sessionID, name, a.terms.setup)
		if err = cmp.Or(err, a.usable(next)); err != nil {
			a.note("The fallback %s cannot be used: %v", name, err)
		} else if !slices.ContainsFunc(a.chain, func(s selection) bool { return s.Route() == next.Route() }) {
			a.chain = append(a.chain, next)
		}
	}
	return nil
}

// meant refuses to send a gateway what may be meant for a provider whose manifest
// is broken or not trusted: its name would pass for part of a model's.
func (a *assembly) meant(s selection) error {
	name := cmp.Or(a.options.Model, a.terms.modelName)
	if prefix, _, named := strings.Cut(name, "/"); !named || strings.EqualFold(prefix, s.Name) {
		return nil
	}
	for _, d := range a.terms.diagnostics() {
		if d.Kind == api.KindProvider {
			return api.Errorf(api.CodeBadConfig, "%s names no provider, and the manifest of one is broken: %s. Mend that, or write %s", name, d, s.Route().Model)
		}
	}
	prefix, _, _ := strings.Cut(name, "/")
	if _, err := a.terms.find(prefix, api.KindProvider); api.CodeOf(err) == api.CodeUntrusted {
		return err
	}
	return nil
}

// usable refuses a model that the settings forbid, or under which a limit could not be kept.
func (a *assembly) usable(s selection) error {
	if source := a.terms.Restrictions.RefusesModel(s.Route(), !a.isDefault(s)); source != "" {
		return forbidden("the model "+s.Route().Model+" is", source)
	}
	if a.limits.MaxCostUSD > 0 && s.Info.Price == nil {
		return api.Errorf(api.CodeBadConfig, "the price of %s is not known, so its cost cannot be limited; set models.%[1]s.price.input and .output", s.Route().Model)
	}
	return nil
}

// isDefault reports whether a model is the one that would be used if nobody named any.
func (a *assembly) isDefault(s selection) bool {
	if len(a.terms.Restrictions.AllowedModels) == 0 { // nothing depends on it
		return false
	}
	usual, err := a.providers.choose(lender(a.session), "", a.terms.setup)
	return err == nil && usual.Route() == s.Route()
}

func (a *assembly) fallBack() (to api.Route, ok bool) {
	if len(a.chain) == 1 {
		return to, false
	}
	a.chain, a.connection = a.chain[1:], nil
	return a.chain[0].Route(), true
}

// otherModel returns the model that an extension names, if that is usable and not the
// one in use. An alias such as sonnet means something only where a variable says what.
func (t terms) otherModel(providers *providers, sessionID, name, current string) (chosen selection, ok bool) {
	switch alias := strings.ToLower(name); alias {
	case "", "inherit", "default":
		return chosen, false
	case "sonnet", "opus", "haiku":
		if name = t.setup.Getenv("ANTHROPIC_DEFAULT_" + strings.ToUpper(alias) + "_MODEL"); name == "" {
			return chosen, false
		}
	}
	// An extension may choose among the models of the provider that has the code anyway.
	own, _, _ := strings.Cut(current, "/")
	chosen, err := providers.choose(sessionID, own+"/"+strings.TrimPrefix(name, own+"/"), t.setup)
	return chosen, err == nil && chosen.Route().Model != current && t.Restrictions.RefusesModel(chosen.Route(), true) == ""
}

// switchModel goes on with the model that a command names, if it can.
func (a *assembly) switchModel(name string) {
	if chosen, ok := a.terms.otherModel(a.providers, a.session.ID, name, a.chain[0].Route().Model); ok && a.usable(chosen) == nil {
		a.chain, a.connection = slices.Concat([]selection{chosen}, a.chain), nil
	}
}

func (a *assembly) providerAction(ctx context.Context, by string, action json.RawMessage) (json.RawMessage, error) {
	if a.attendant == nil {
		return nil, errNoTurn
	}
	return json.RawMessage(gjson.GetBytes(protocol.Perform(ctx, a.attendant.crew.Load().session, by, action, nil), "result").Raw), nil
}

// connect opens the model in use. A failure shows at its first request, so that
// open calls still run and a fallback can take over.
func (a *assembly) connect(ctx context.Context) *provider.Connection {
	if a.stranded != nil {
		return &provider.Connection{}
	}
	connection, err := a.chain[0].Open(ctx)
	if err != nil {
		connection.Provider = unopened{err}
	}
	a.terms.secrets = a.terms.secrets.With(connection.Secrets...)
	return &connection
}

type unopened struct{ err error }

func (u unopened) Stream(context.Context, model.Request, model.Progress) (model.Reply, error) {
	return model.Reply{}, u.err
}

// model returns an open provider as the loop uses it. learned is the window that
// it has named in the session, or 0.
func (t terms) model(choice provider.Choice, c provider.Connection, options api.TurnOptions, learned int) loop.Model {
	size := cmp.Or(c.Info.Window, defaultWindow)
	if learned >= loop.MinWindow {
		size = min(size, learned)
	}
	return loop.Model{
		Provider: c.Provider, ID: choice.Model, Name: choice.Route().Model, Info: c.Info,
		Budget:    window.NewBudget(max(size, loop.MinWindow), t.Compaction.ReserveTokens, t.Compaction.KeepRecentTokens),
		MaxTokens: cmp.Or(t.MaxTokens, t.Provider.MaxTokens), Temperature: t.Provider.Temperature, ThinkingBudget: t.ThinkingBudget, Effort: t.Restrictions.Effort(cmp.Or(options.Effort, t.Effort)),
		MaxRetries: t.Request.Retries, RetryDelay: t.Request.RetryDelay,
	}
}
