// Package provider chooses a model provider from a client's environment and the
// settings. It never reads the environment of its own process.
//
// A Setup holds what the choice depends on. Pool.Select resolves a model name to a
// Definition and returns a Choice, and Choice.Open fetches the key and returns a
// model.Provider. Each wire, or protocol, has a package of its own below this one.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider/probe"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// ErrNotConfigured means that the provider is not set up. Any other error of Select is
// a mistake in the configuration.
var ErrNotConfigured = errors.New("no model provider is configured")

// Choice is a provider and a model to use with it.
type Choice struct {
	// Name is the provider's id, and Model the provider's own id for the model.
	Name, Model string
	// Endpoint is the base URL without user, password or query.
	Endpoint string
	// Info lacks what only the server can say.
	Info model.Info
	// Notes are warnings for the user about the model's name.
	Notes []string

	pool    *Pool
	secrets []string
	// fetchKey returns the key, or "" if there is none. It may take a while.
	fetchKey func(context.Context) (string, error)
	connect  connector
	// localServer is set for a server that may be asked about its models.
	localServer *probe.Server
	// describe is set for a model that only its provider can describe.
	describe describer

	hasKeyCommand    bool
	windowInSettings bool
	// suffix is longWindowSuffix if the window depends on that. The route then keeps it, so
	// that a session which is resumed by its route has the same window.
	suffix string
}

// Route returns the choice as the log names it.
func (c Choice) Route() api.Route {
	return api.Route{Model: c.Name + "/" + c.Model + c.suffix, Endpoint: c.Endpoint}
}

// Select chooses a provider. It contacts no server and runs no program.
//
// modelName is "provider/model", or a model alone, or "" for the default model of
// the first provider that is set up.
func (p *Pool) Select(modelName string, s Setup) (Choice, error) {
	d, id, err := s.resolve(strings.TrimSpace(modelName))
	if err != nil {
		return Choice{}, err
	}
	id, wantsLongWindow := cutLongWindow(s.expandAlias(d, id))
	if id == "" {
		return Choice{}, fmt.Errorf("%s names no model: write it after one, as in sonnet%[1]s", longWindowSuffix)
	}
	c, err := p.newChoice(d, id, s)
	if err != nil {
		return Choice{}, err
	}
	c.describe = p.describerFor(d, id, s)
	if wantsLongWindow {
		c.widenWindow(d, s)
	}
	if meant := s.likelyModel(d, id); meant != "" {
		c.Notes = append(c.Notes, fmt.Sprintf("luc knows no model %s, and sends that name as it is. Did you mean %s?", id, meant))
	}
	return c, nil
}

func (p *Pool) newChoice(d Definition, id string, s Setup) (Choice, error) {
	keys, err := s.environmentKeys(d)
	if err != nil {
		return Choice{}, err
	}
	c := Choice{
		Name:             d.ID,
		Model:            id,
		pool:             p,
		secrets:          keys,
		hasKeyCommand:    d.KeyCommand != "",
		windowInSettings: s.applyModelSettings(d.ID, id, model.Info{}).Window != 0,
	}

	searchKeychain := !s.isUsable(d)
	stored, isStored := s.storedKey(d, searchKeychain)
	switch {
	case len(keys) > 0:
		key := keys[len(keys)-1] // A token comes after a key, and wins.
		c.fetchKey = func(context.Context) (string, error) { return key, nil }
	case d.KeyCommand != "":
		c.fetchKey = func(ctx context.Context) (string, error) { return p.keys.get(ctx, s, d) }
	case isStored:
		c.fetchKey = stored.Read
		d.BaseURL = cmp.Or(stored.BaseURL, d.BaseURL)
	default:
		c.fetchKey = func(context.Context) (string, error) { return "", nil }
	}

	if d.Program != nil {
		c.useProgram(d, s)
	} else if err := c.useServer(d, s); err != nil {
		return Choice{}, err
	}
	return c, nil
}

// Connection is a provider that is ready for requests.
type Connection struct {
	Provider model.Provider
	Info     model.Info
	// Secrets are the credentials that Provider holds.
	Secrets []string
}

// Open fetches the key, and asks the server about the model where that is needed. Its error is a *model.Error.
func (c Choice) Open(ctx context.Context) (Connection, error) {
	key, err := c.fetchKey(ctx)
	if err != nil {
		return Connection{Info: c.Info}, &model.Error{Message: fmt.Sprintf("cannot get the key of %s: %v", c.Name, err)}
	}
	conn := Connection{Info: c.Info, Secrets: slices.Clip(c.secrets)}
	if key != "" && !slices.Contains(conn.Secrets, key) {
		conn.Secrets = append(conn.Secrets, key)
	}
	if c.describe != nil {
		conn.Info = c.describe(ctx, key, conn.Info)
	}
	if c.localServer != nil && !c.windowInSettings {
		conn.Info.Window = cmp.Or(c.localWindow(ctx, key), conn.Info.Window)
	}
	conn.Provider = c.connect(key, conn.Secrets)
	if c.hasKeyCommand {
		conn.Provider = keyRefresher{Provider: conn.Provider, keys: &c.pool.keys}
	}
	return conn, nil
}

// localWindow asks the local server for the model's window, and returns 0 if the server does
// not tell. Such a server is then left alone for a minute. A server that does tell is asked
// at every turn, since it may have been restarted with another window.
func (c Choice) localWindow(ctx context.Context, key string) int {
	server := *c.localServer
	server.Key = key
	cacheKey := server.Base.String() + " " + c.Model
	if _, fresh := c.pool.noWindow.load(cacheKey); fresh {
		return 0
	}
	tokens := server.Window(ctx, c.Model)
	if tokens == 0 && ctx.Err() == nil {
		c.pool.noWindow.store(cacheKey, true, time.Minute)
	}
	return tokens
}
