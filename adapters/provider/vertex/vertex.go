// Package vertex reaches Anthropic's models on Google's Vertex AI, through
// streamRawPredict.
package vertex

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/credential"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// Provider implements model.Provider.
type Provider struct {
	// Endpoint's Base includes the API's version, as BaseURL does.
	Endpoint        httpstream.Endpoint
	Project, Region string
	// Key is a ready access token. It wins over Credentials.
	Key         string
	Credentials Source
	// Efforts and Quirks are as in anthropic.Provider.
	Efforts []api.Effort
	Quirks  map[string]bool
}

// BaseURL returns the address of Vertex AI for a region, a multi-region or "global".
func BaseURL(region string) string {
	switch region {
	case "global":
		return "https://aiplatform.googleapis.com/v1"
	case "us", "eu":
		return "https://aiplatform." + region + ".rep.googleapis.com/v1"
	}
	return "https://" + region + "-aiplatform.googleapis.com/v1"
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	endpoint := p.Endpoint
	switch {
	case !compat.IsAlphanumeric(p.Region, "-"):
		err := fmt.Errorf("%q is not a Google Cloud region; set CLOUD_ML_REGION to one such as global or us-east5", p.Region)
		return model.Reply{}, endpoint.NotSent(ctx, err)
	case p.Project == "":
		return model.Reply{}, endpoint.NotSent(ctx, errors.New("no Google Cloud project is named; set ANTHROPIC_VERTEX_PROJECT_ID"))
	}
	path := "/projects/" + url.PathEscape(p.Project) + "/locations/" + p.Region +
		"/publishers/anthropic/models/" + url.PathEscape(req.Model) + ":streamRawPredict"
	hosted := anthropic.Hosted{Fields: `"anthropic_version":"vertex-2023-10-16","stream":true`, Efforts: p.Efforts, Quirks: p.Quirks}
	post := hosted.Request(path, req, progress)

	forget, err := p.authorize(ctx, post.Header)
	endpoint.Secrets = slices.Concat(endpoint.Secrets, []string{p.Key}, p.Credentials.Secrets())
	if err != nil {
		return model.Reply{}, endpoint.NotSent(ctx, err)
	}
	reply, err := endpoint.Stream(ctx, req, progress, post)
	if apierror.HasStatus(err, http.StatusUnauthorized) && forget != nil {
		forget()
	}
	return reply, err
}

// authorize puts a token in header. If the token is cached, forget drops it from the cache; else forget is nil.
func (p *Provider) authorize(ctx context.Context, header http.Header) (forget func(), err error) {
	token := p.Key
	if token == "" && credential.IsOn(p.Credentials.env[skipVariable]) {
		return nil, nil
	}
	if token == "" && !p.Endpoint.HasAuthorization() {
		token, forget, err = p.Credentials.retrieve(ctx)
	}
	header.Set("Authorization", "Bearer "+token)
	return forget, err
}
