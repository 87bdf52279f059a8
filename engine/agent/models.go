package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/window"
)

// defaultWindow is taken for a model of which nothing is known.
const defaultWindow = 128_000

// chooseModels finds the turn's model and the fallbacks that can stand in for it.
func (t *plannedTurn) chooseModels() error {
	name := cmp.Or(t.options.Model, t.config.Settings.Model)
	first, err := t.choose(name)
	if err != nil {
		return err
	}
	if err := t.checkProviderPrefix(name, first); err != nil {
		return err
	}
	if err := t.checkUsable(first); err != nil {
		return err
	}
	t.models = []ModelChoice{first}
	for _, note := range first.Notes {
		t.note("%s", note)
	}
	if first.borrowed {
		t.note("This client's environment names no provider, so the turn uses the session's last one: %s at %s.",
			first.Route.Model, first.Route.Endpoint)
	}
	fallbacks := t.config.Settings.FallbackModels
	if len(t.options.FallbackModels) > 0 {
		fallbacks = t.options.FallbackModels
	}
	for _, name := range fallbacks {
		next, err := t.choose(name)
		if err == nil {
			err = t.checkUsable(next)
		}
		if err != nil {
			t.note("The fallback %s cannot be used: %v", name, err)
		} else if !slices.ContainsFunc(t.models, func(c ModelChoice) bool { return c.Route == next.Route }) {
			t.models = append(t.models, next)
		}
	}
	return nil
}

// choose lets a subagent borrow the provider of its parent.
func (t *plannedTurn) choose(name string) (ModelChoice, error) {
	borrowFrom := t.session.ID
	if t.session.Subagent != nil {
		borrowFrom = cmp.Or(t.session.ParentID, t.session.ID)
	}
	return t.builder.chooseModel(t.config, t.session.ID, borrowFrom, name)
}

// checkProviderPrefix refuses to send a gateway what may be meant for a provider whose
// manifest is broken or not trusted: that provider's name would pass for part of a model's.
func (t *plannedTurn) checkProviderPrefix(name string, choice ModelChoice) error {
	prefix, _, hasPrefix := strings.Cut(name, "/")
	if !hasPrefix || strings.EqualFold(prefix, choice.Provider) {
		return nil
	}
	for _, d := range t.config.Diagnostics {
		if d.Kind == api.KindProvider {
			return api.Errorf(api.CodeBadConfig,
				"%s names no provider, and the manifest of one is broken: %s. Mend that, or write %s", name, d, choice.Route.Model)
		}
	}
	if _, err := t.config.Assets.Lookup(prefix, api.KindProvider); api.CodeOf(err) == api.CodeUntrusted {
		return err
	}
	return nil
}

// checkUsable refuses a model that the settings forbid, or under which a limit could not be kept.
func (t *plannedTurn) checkUsable(choice ModelChoice) error {
	restrictions := t.config.Restrictions
	named := true
	if restrictions.HasAllowedModels {
		usual, err := t.choose("")
		named = err != nil || usual.Route != choice.Route
	}
	if source := restrictions.RefusesModel(choice.Route, named); source != "" {
		return Forbidden("the model "+choice.Route.Model+" is", source)
	}
	if t.limits.costUSD > 0 && choice.Info.Price == nil {
		return api.Errorf(api.CodeBadConfig,
			"the price of %s is not known, so its cost cannot be limited; set models.%[1]s.price.input and .output", choice.Route.Model)
	}
	return nil
}

// modelChain is the model that a running turn uses, followed by those that it may fall back to.
type modelChain struct {
	links []*modelLink
	// secrets are the credentials of all the connections that were opened.
	secrets []string
}

type modelLink struct {
	choice ModelChoice
	// connection is set at the model's first use.
	connection *Connection
}

func newModelChain(choices []ModelChoice) *modelChain {
	chain := &modelChain{}
	for _, choice := range choices {
		chain.links = append(chain.links, &modelLink{choice: choice})
	}
	return chain
}

func (c *modelChain) current() ModelChoice { return c.links[0].choice }

// connect opens the current model, once. A failure shows at its first request, so that
// open calls still run and a fallback can take over.
func (c *modelChain) connect(ctx context.Context) *Connection {
	link := c.links[0]
	if link.connection == nil {
		connection, err := link.choice.Open(ctx)
		if err != nil {
			connection.Provider = failingProvider{err}
		}
		link.connection = &connection
		c.secrets = append(c.secrets, connection.Secrets...)
	}
	return link.connection
}

// reopened returns the same models with no connection open, so that keys are read again.
func (c *modelChain) reopened() *modelChain {
	chain := &modelChain{secrets: c.secrets}
	for _, link := range c.links {
		chain.links = append(chain.links, &modelLink{choice: link.choice})
	}
	return chain
}

func (c *modelChain) hasFallback() bool { return len(c.links) > 1 }

func (c *modelChain) fallBack() (to api.Route, ok bool) {
	if !c.hasFallback() {
		return api.Route{}, false
	}
	c.links = c.links[1:]
	return c.current().Route, true
}

// switchTo makes a model the current one. The model before it becomes the first fallback.
func (c *modelChain) switchTo(choice ModelChoice) {
	c.links = slices.Insert(c.links, 0, &modelLink{choice: choice})
}

type failingProvider struct{ err error }

func (p failingProvider) Stream(context.Context, model.Request, model.Progress) (model.Reply, error) {
	return model.Reply{}, p.err
}

// LoopModel returns an open provider as the loop uses it. effort is the turn's own, if it
// has one. learnedWindow is the size that the provider has named in the session, or 0.
func (c *Config) LoopModel(choice ModelChoice, connection Connection, effort api.Effort, learnedWindow int) loop.Model {
	size := cmp.Or(connection.Info.Window, defaultWindow)
	if learnedWindow >= loop.MinWindow {
		size = min(size, learnedWindow)
	}
	settings := c.Settings
	return loop.Model{
		Provider:       connection.Provider,
		ID:             choice.ID,
		Name:           choice.Route.Model,
		Info:           connection.Info,
		Budget:         window.NewBudget(max(size, loop.MinWindow), settings.ReserveTokens, settings.KeepRecentTokens),
		MaxTokens:      settings.MaxTokens,
		Temperature:    settings.Temperature,
		ThinkingBudget: settings.ThinkingBudget,
		Effort:         c.Restrictions.Effort(cmp.Or(effort, settings.Effort)),
		MaxRetries:     settings.Retries,
		RetryDelay:     settings.RetryDelay,
	}
}
