// Package bedrock reaches Anthropic's models on Amazon Bedrock, through
// InvokeModelWithResponseStream.
package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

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
	Endpoint httpstream.Endpoint
	Region   string
	// Key is a Bedrock API key, sent as a bearer token. It wins over Credentials.
	Key         string
	Credentials Source
	// Efforts and Quirks are as in anthropic.Provider.
	Efforts []api.Effort
	Quirks  map[string]bool
}

// BaseURL returns the address of Bedrock in a region.
func BaseURL(region string) string { return "https://bedrock-runtime." + region + ".amazonaws.com" }

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	endpoint := p.Endpoint
	if !compat.IsAlphanumeric(p.Region, "-") {
		err := fmt.Errorf("%q is not an AWS region; set AWS_REGION to one such as %s", p.Region, defaultRegion)
		return model.Reply{}, endpoint.NotSent(ctx, err)
	}
	// The id is one segment, though an ARN holds a slash.
	path := "/model/" + strings.ReplaceAll(url.PathEscape(req.Model), ":", "%3A") + "/invoke-with-response-stream"
	// The later version, 2026-10-21, serves only models from Claude 4.7 on.
	hosted := anthropic.Hosted{Fields: `"anthropic_version":"bedrock-2023-05-31"`, Efforts: p.Efforts, Quirks: p.Quirks}
	post := hosted.Request(path, req, progress)
	post.NewEventReader = func(body io.Reader) httpstream.EventReader { return newEventReader(body) }

	forget, err := p.authorize(ctx, &post)
	endpoint.Secrets = slices.Concat(endpoint.Secrets, []string{p.Key}, p.Credentials.Secrets())
	if err != nil {
		return model.Reply{}, endpoint.NotSent(ctx, err)
	}
	reply, err := endpoint.Stream(ctx, req, progress, post)
	if apierror.HasStatus(err, http.StatusForbidden) && forget != nil {
		forget()
	}
	return reply, err
}

// authorize gives post a credential. If the credential is cached, forget drops it from the cache; else forget is nil.
func (p *Provider) authorize(ctx context.Context, post *httpstream.Request) (forget func(), err error) {
	if p.Endpoint.HasAuthorization() {
		return nil, nil
	}
	if key := cmp.Or(p.Key, p.Credentials.env[bearerVariable]); key != "" {
		post.Header.Set("Authorization", "Bearer "+key)
		return nil, nil
	}
	if credential.IsOn(p.Credentials.env[skipVariable]) {
		return nil, nil
	}
	found, forget, err := p.Credentials.retrieve(ctx)
	post.Sign = func(r *http.Request) error { return sign(r, found, p.Region) }
	return forget, err
}

func sign(r *http.Request, k accessKeys, region string) error {
	body, err := r.GetBody()
	if err != nil {
		return err
	}
	defer body.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, body); err != nil {
		return err
	}
	credentials := aws.Credentials{AccessKeyID: k.ID, SecretAccessKey: k.Secret, SessionToken: k.Token}
	// A shared signer would cache its derived key by the key's id alone.
	return v4.NewSigner().SignHTTP(r.Context(), credentials, r, hex.EncodeToString(digest.Sum(nil)), "bedrock", region, time.Now())
}
