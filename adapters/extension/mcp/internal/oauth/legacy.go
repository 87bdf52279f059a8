package oauth

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// legacyDiscovery serves the MCP servers of protocol version 2025-03-26, which
// describe their authorization server at their own root. The SDK insists that the
// issuer is that root. An issuer at a path below the root is the same party, so it is
// rewritten to the root.
type legacyDiscovery struct {
	http.RoundTripper
	origin string
}

func (d legacyDiscovery) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := d.RoundTripper.RoundTrip(req)
	if err != nil || req.URL.String() != d.origin+"/.well-known/oauth-authorization-server" {
		return resp, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err != nil {
		return nil, err
	}
	var metadata map[string]any
	if json.Unmarshal(data, &metadata) == nil {
		if issuer, _ := metadata["issuer"].(string); strings.HasPrefix(issuer, d.origin+"/") && issuer != d.origin+"/" {
			metadata["issuer"] = d.origin
			data, _ = json.Marshal(metadata) // What was decoded from JSON always encodes.
		}
	}
	resp.Body = io.NopCloser(bytes.NewReader(data))
	resp.ContentLength = int64(len(data))
	return resp, nil
}
