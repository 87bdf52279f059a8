package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider/catalog"
	"github.com/luc-harness/luc/adapters/provider/probe"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/model"
)

const (
	// answerTTL is how long a provider's description of a model is used, and silenceTTL
	// how long a provider that gave none is left alone.
	answerTTL  = 24 * time.Hour
	silenceTTL = time.Hour
)

// modelInfo returns what the catalogue, the manifest and the settings say of a model.
// vendor is the preset whose vendor runs the server, or "" if that is not known.
func (s Setup) modelInfo(d Definition, vendor, id string) model.Info {
	info, _ := catalog.Lookup(cmp.Or(vendor, d.ID), id)
	if info.Window == 0 && !d.local { // A local server runs a model with a window of its own choosing.
		likely, found := catalog.Guess(id)
		if !found {
			likely, _ = catalog.Predecessor(id)
		}
		likely.Price = info.Price
		info = likely
	}
	if d.local {
		info.Price = &api.Price{}
	}
	info.PrefersPatches = catalog.PrefersPatches(id)
	return s.applyUserSettings(d, id, info)
}

// applyUserSettings applies the manifest and the settings to what is known of a model, the most specific last.
func (s Setup) applyUserSettings(d Definition, id string, info model.Info) model.Info {
	info = d.Models[id].applyTo(info)
	return s.applyModelSettings(d.ID, id, info)
}

// applyModelSettings applies the user's settings to what is known of a model, the most specific last.
func (s Setup) applyModelSettings(providerID, id string, info model.Info) model.Info {
	id = strings.ToLower(id)
	info.Window = cmp.Or(s.ContextWindow, info.Window)
	info = s.Models[id].applyTo(info)
	return s.Models[providerID+"/"+id].applyTo(info)
}

// widenWindow gives a model that was named with longWindowSuffix its window, unless the
// user has set one or the model is known to have less.
func (c *Choice) widenWindow(d Definition, s Setup) {
	if c.Info.Window >= longWindow || s.applyUserSettings(d, c.Model, model.Info{}).Window != 0 {
		return
	}
	known, found := catalog.Guess(c.Model)
	if found && known.Window < longWindow && strings.Contains(c.Model, "claude") {
		c.Notes = append(c.Notes, fmt.Sprintf("%s has a window of %d tokens, so %s has no effect.", c.Model, known.Window, longWindowSuffix))
		return
	}
	c.Info.Window = longWindow
	c.suffix = longWindowSuffix
	c.describe = nil
	c.windowInSettings = true
}

// describer asks a provider about a model, and returns info with what it has learnt.
type describer func(ctx context.Context, key string, info model.Info) model.Info

// describerFor returns the describer of a model whose window neither the catalogue nor the
// user gives, if its provider has an endpoint that does. Otherwise it returns nil.
func (p *Pool) describerFor(d Definition, id string, s Setup) describer {
	// A gateway's other models are not asked about, since few gateways would answer.
	mayAnswer := d.preset && probe.Describes(d.ID) && (d.ID != "anthropic" || strings.HasPrefix(id, "claude-"))
	if !mayAnswer {
		return nil
	}
	listed, _ := catalog.Lookup(d.ID, id)
	if listed.Window != 0 || s.applyUserSettings(d, id, model.Info{}).Window != 0 {
		return nil
	}
	base, wire, addressErr := s.address(d)
	header, _, headerErr := s.headers(d)
	if addressErr != nil || headerErr != nil || wire.isCloud() {
		return nil
	}
	server := probe.Server{Base: base, Transport: p.newClientTransport(s.Getenv), Header: header}
	isToken := s.variable("ANTHROPIC_AUTH_TOKEN") != ""

	return func(ctx context.Context, key string, info model.Info) model.Info {
		cacheKey := endpointOf(base) + " " + id
		answer, fresh := p.described.load(cacheKey)
		if !fresh {
			server := server
			server.Key = key
			answer = server.Describe(ctx, d.ID, id, isToken)
			if answer.Window > 0 {
				p.described.store(cacheKey, answer, answerTTL)
			} else if ctx.Err() == nil {
				p.described.store(cacheKey, answer, silenceTTL)
			}
		}
		if answer.Window == 0 {
			return info
		}
		info.Window = answer.Window
		info.MaxOutput = cmp.Or(answer.MaxOutput, info.MaxOutput)
		info.TextOnly = answer.TextOnly
		info.Price = cmp.Or(info.Price, answer.Price)
		return s.applyUserSettings(d, id, info)
	}
}

// likelyModel returns the known model that an unknown id is one typo away from, or "".
// Another number is no typo, since it may be that of a new version.
func (s Setup) likelyModel(d Definition, id string) string {
	if d.local || d.Program != nil || s.describesModel(d, id) {
		return ""
	}
	if _, known := catalog.Guess(id); known {
		return ""
	}
	candidates := catalog.Models(d.ID)
	if vendor := s.claudeVendor(d); vendor != "" {
		candidates = append(candidates, claudeAliases()...)
		if vendor != d.ID {
			candidates = append(candidates, catalog.Models(vendor)...)
		}
	}
	asked := catalog.Canonical(id)
	const shortest = 5 // Any short word is one letter off another.
	i := slices.IndexFunc(candidates, func(candidate string) bool {
		name := catalog.Canonical(candidate)
		short := strings.TrimPrefix(name, "claude-")
		isNear := render.OneTypoApart(asked, name) || render.OneTypoApart(asked, short) || (asked == short && short != name)
		return isNear && len(asked) >= shortest && digitsOf(asked) == digitsOf(name)
	})
	if i < 0 {
		return ""
	}
	return candidates[i]
}

func digitsOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
}
