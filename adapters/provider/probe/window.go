package probe

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// loadTimeout is how long Ollama itself gives a model to load.
const loadTimeout = 5 * time.Minute

// Window returns the window, in tokens, with which the server runs a model, or
// 0 if it does not say. It has Ollama load the model, and waits for that.
//
// The list of models tells the kinds of server apart, so a server of no known kind
// costs a single request.
func (s Server) Window(ctx context.Context, id string) int {
	models, _ := s.list(ctx, s.Base.JoinPath("models"))
	if len(models) == 0 {
		return 0
	}
	window := find(models, id).MaxModelLen
	owner := models[0].OwnedBy
	switch {
	case window > 0: // vLLM lists the window.
	case owner == "llamacpp":
		window = s.llamaWindow(ctx, id)
	case owner == "organization_owner": // This is LM Studio.
		models, _ = s.list(ctx, s.ownEndpoint("/api/v0/models"))
		window = find(models, id).LoadedContextLength
	case find(models, withTag(id)).ID != "": // Ollama names no fixed owner, but gives every id a tag.
		window = s.ollamaWindow(ctx, id)
	}
	return max(window, 0)
}

func find(models []listing, id string) listing {
	if i := slices.IndexFunc(models, func(m listing) bool { return strings.EqualFold(m.ID, id) }); i >= 0 {
		return models[i]
	}
	return listing{}
}

// llamaWindow returns the window of one slot. A llama.cpp with one model ignores the id; a router needs it.
func (s Server) llamaWindow(ctx context.Context, id string) int {
	u := s.ownEndpoint("/props")
	query := u.Query()
	query.Set("model", id)
	query.Set("autoload", "false")
	u.RawQuery = query.Encode()
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if s.get(ctx, u, &props) != nil {
		return 0
	}
	return props.Settings.Window
}

func (s Server) ollamaWindow(ctx context.Context, id string) int {
	window, notLoaded := s.ollamaRunning(ctx, id)
	if notLoaded && s.ollamaLoad(ctx, id) == nil {
		window, _ = s.ollamaRunning(ctx, id)
	}
	return window
}

// ollamaRunning returns the window of a loaded model. notLoaded says that the server
// answered as Ollama does, and has not loaded it.
func (s Server) ollamaRunning(ctx context.Context, id string) (window int, notLoaded bool) {
	var running struct {
		Models []struct {
			Name   string `json:"name"`
			Window int    `json:"context_length"`
		} `json:"models"`
	}
	if s.get(ctx, s.ownEndpoint("/api/ps"), &running) != nil {
		return 0, false
	}
	for _, m := range running.Models {
		if strings.EqualFold(m.Name, withTag(id)) {
			return m.Window, false
		}
	}
	return 0, running.Models != nil
}

// ollamaLoad asks for a completion without a prompt, which only loads the model.
func (s Server) ollamaLoad(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	body, _ := json.Marshal(map[string]any{"model": id, "stream": false})
	return s.request(ctx, http.MethodPost, s.ownEndpoint("/api/generate"), body, &struct{}{})
}

// withTag returns id as Ollama lists it.
func withTag(id string) string {
	if strings.Contains(path.Base(id), ":") {
		return id
	}
	return id + ":latest"
}
