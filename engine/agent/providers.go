package agent

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/model"
)

// maxRemembered bounds the sessions whose last provider is kept.
const maxRemembered = 4096

// ModelChoice is a provider and a model to use with it.
type ModelChoice struct {
	// Provider is the provider's id, and ID the provider's own id for the model.
	Provider, ID string
	Route        api.Route
	// Info lacks what only the server can say.
	Info model.Info
	Open func(context.Context) (Connection, error)
	// Notes are warnings for the user about the model's name.
	Notes []string

	// variables are those that the choice was read from. They are used only together,
	// so a key never parts from its endpoint.
	variables map[string]string
	// borrowed says that the variables are those of the session's last turn.
	borrowed bool
}

// Connection is a provider that is ready for requests.
type Connection struct {
	Provider model.Provider
	Info     model.Info
	// Secrets are the credentials that Provider holds.
	Secrets []string
}

// ChooseModel finds a model by its name, or the default model for "". If the client's
// environment names no provider, that of the session's last turn stands in.
func (b *Builder) ChooseModel(config *Config, sessionID, name string) (ModelChoice, error) {
	return b.chooseModel(config, sessionID, sessionID, name)
}

// chooseModel is ChooseModel, where the provider may be borrowed from another session.
func (b *Builder) chooseModel(config *Config, sessionID, borrowFrom, name string) (ModelChoice, error) {
	choice, err := b.selectModel(config, sessionID, name, config.Getenv)
	if api.CodeOf(err) != api.CodeNoProvider {
		return choice, err
	}
	last, known := b.lastProviders.find(borrowFrom)
	if !known {
		return choice, err
	}
	borrowed, borrowErr := b.selectModel(config, sessionID, cmp.Or(name, last.model), func(name string) string {
		return last.variables[name]
	})
	if borrowErr != nil {
		return choice, err
	}
	borrowed.borrowed = true
	return borrowed, nil
}

// selectModel notes the variables that the choice reads.
func (b *Builder) selectModel(config *Config, sessionID, name string, getenv func(string) string) (ModelChoice, error) {
	variables := map[string]string{}
	noting := func(name string) string {
		value := getenv(name)
		if value != "" {
			variables[name] = value
		}
		return value
	}
	choice, err := config.SelectModel(name, noting, func() (hook.Session, error) {
		if runtime := b.Extensions.Find(sessionID); runtime != nil && runtime.Instances() != nil {
			return runtime.Instances().Session, nil
		}
		return hook.Session{}, extension.ErrNoTurn
	})
	choice.variables = variables
	return choice, err
}

// otherModel returns the model that an extension names, if that is usable and not the
// current one. An alias such as sonnet means something only beside a Claude model, or where a
// variable says what.
func (b *Builder) otherModel(config *Config, sessionID, name, current string) (ModelChoice, bool) {
	switch alias := strings.ToLower(name); alias {
	case "", "inherit", "default":
		return ModelChoice{}, false
	case "sonnet", "opus", "haiku":
		name = config.Getenv("ANTHROPIC_DEFAULT_" + strings.ToUpper(alias) + "_MODEL")
		if name == "" && !strings.Contains(current, "claude") {
			return ModelChoice{}, false
		}
		name = cmp.Or(name, alias)
	}
	// An extension may choose among the models of the provider that has the code anyway.
	provider, _, _ := strings.Cut(current, "/")
	choice, err := b.ChooseModel(config, sessionID, provider+"/"+strings.TrimPrefix(name, provider+"/"))
	return choice, err == nil && choice.Route.Model != current && config.Restrictions.RefusesModel(choice.Route, true) == ""
}

// ForgetProvider drops the credentials that are kept for a session.
func (b *Builder) ForgetProvider(sessionID string) { b.lastProviders.forget(sessionID) }

// lastProviders keeps each session's last provider, in memory only, for the clients that have none.
type lastProviders struct {
	mu        sync.Mutex
	bySession map[string]lastProvider
}

// lastProvider is enough to make a choice again.
type lastProvider struct {
	model     string
	variables map[string]string
}

func (l *lastProviders) find(sessionID string) (lastProvider, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last, known := l.bySession[sessionID]
	return last, known
}

func (l *lastProviders) remember(sessionID string, choice ModelChoice) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bySession == nil {
		l.bySession = map[string]lastProvider{}
	}
	for id := range l.bySession {
		if len(l.bySession) < maxRemembered {
			break
		}
		delete(l.bySession, id)
	}
	l.bySession[sessionID] = lastProvider{choice.Route.Model, maps.Clone(choice.variables)}
}

func (l *lastProviders) forget(sessionID string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.bySession, sessionID)
}
