package scripted

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
)

const (
	googleProject = "scripted-project"
	googleRegion  = "europe-west1"
)

// StartVertex serves upstream as Vertex AI's streamRawPredict, beside a token
// endpoint. It writes a service account's key file to dir.
func StartVertex(upstream *Server, dir string) (*Cloud, error) {
	return startCloud(upstream, func(c *Cloud) (http.Handler, error) {
		keyFile, err := filepath.Abs(filepath.Join(dir, "service-account.json"))
		if err != nil {
			return nil, err
		}
		account, err := newServiceAccount(keyFile, c.URL+"/token")
		if err != nil {
			return nil, err
		}
		c.env = []string{
			"CLAUDE_CODE_USE_VERTEX=1", "ANTHROPIC_VERTEX_BASE_URL=" + c.URL + "/v1", "CLOUD_ML_REGION=" + googleRegion,
			"ANTHROPIC_VERTEX_PROJECT_ID=" + googleProject, "GOOGLE_APPLICATION_CREDENTIALS=" + keyFile,
		}
		mux := http.NewServeMux()
		mux.HandleFunc("POST /token", account.grant)
		const predict = "POST /v1/projects/{project}/locations/{region}/publishers/anthropic/models/{call}"
		mux.HandleFunc(predict, func(w http.ResponseWriter, r *http.Request) {
			bearer := r.Header.Get("Authorization")
			if bearer != "Bearer "+account.token && bearer != "Bearer "+Key && !c.addsCredentials.Load() {
				vertexError(w, http.StatusUnauthorized, "", "Request had invalid authentication credentials.")
				return
			}
			c.predict(w, r)
		})
		return mux, nil
	})
}

func (c *Cloud) predict(w http.ResponseWriter, r *http.Request) {
	model, streams := strings.CutSuffix(r.PathValue("call"), ":streamRawPredict")
	switch {
	case r.PathValue("project") != googleProject:
		vertexError(w, http.StatusForbidden, "", "Permission denied on resource project "+r.PathValue("project"))
		return
	case r.PathValue("region") != googleRegion || !streams:
		vertexError(w, http.StatusNotFound, "", "Publisher Model "+r.URL.Path+" was not found")
		return
	}
	body, err := readVertexBody(r.Body)
	if err != nil {
		vertexError(w, http.StatusBadRequest, "invalid_request_error", err.Error())
		return
	}
	resp, err := c.forward(w, r, `"model":`+quote(model), body)
	if err != nil {
		vertexError(w, http.StatusServiceUnavailable, "", err.Error())
		return
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		kind, message := upstreamError(resp.Body)
		vertexError(w, resp.StatusCode, kind, message)
		return
	}
	if _, err := io.Copy(flushWriter{w}, resp.Body); err != nil {
		panic(http.ErrAbortHandler) // The client must see the connection break too.
	}
}

func readVertexBody(source io.Reader) ([]byte, error) {
	body, err := io.ReadAll(source)
	if err != nil {
		return nil, err
	}
	fields, err := checkHostedBody(body, "vertex-2023-10-16", "stream")
	if err != nil {
		return nil, err
	}
	if string(fields["stream"]) != "true" {
		return nil, errors.New("stream: must be true, or the answer is no event stream")
	}
	return body, nil
}

// vertexError answers in Google's shape for what Google itself decides, and in
// Anthropic's for what the model's server does.
func vertexError(w http.ResponseWriter, status int, kind, message string) {
	name := map[int]string{
		401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE",
	}[status]
	if name != "" {
		answerJSON(w, status, fmt.Sprintf(`[{"error":{"code":%d,"message":%s,"status":%q}}]`, status, quote(message), name))
		return
	}
	if kind == "" {
		kind = "api_error"
	}
	answerJSON(w, status, `{"type":"error","error":{"type":`+quote(kind)+`,"message":`+quote(message)+`}}`)
}
