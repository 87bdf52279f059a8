package provider

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/engine/model"
)

const (
	anthropicKey = "ANTHROPIC_API_KEY=sk-ant-12345678"
	openAIKey    = "OPENAI_API_KEY=sk-12345678"
	localServer  = "OPENAI_BASE_URL=http://localhost:1/v1"
)

func envOf(entries ...string) func(string) string {
	values := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func newPool(t testing.TB) *Pool {
	pool := NewPool()
	t.Cleanup(pool.Close)
	return pool
}

func choose(t testing.TB, pool *Pool, env ...string) Connection {
	t.Helper()
	choice, err := pool.Select("", Setup{Getenv: envOf(env...)})
	if err != nil {
		t.Fatal(err)
	}
	choice.localServer = nil // these tests count requests
	connection, err := choice.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return connection
}

// answerEither ends a reply on whichever wire it was asked.
func answerEither(w http.ResponseWriter, r *http.Request) {
	Answer(Events(`{"type":"message_stop"}`, "[DONE]"))(w, r)
}

func TestSelection(t *testing.T) {
	pool := newPool(t)
	for _, c := range []struct {
		name string
		env  []string
		want string
	}{
		{"", []string{anthropicKey, openAIKey, localServer}, "anthropic " + DefaultAnthropicModel + " https://api.anthropic.com"},
		{"", []string{"ANTHROPIC_AUTH_TOKEN=t", "ANTHROPIC_MODEL=openai/x"}, "anthropic openai/x https://api.anthropic.com"},
		{"", []string{openAIKey, "ANTHROPIC_API_KEY= "}, "openai " + DefaultOpenAIModel + " https://api.openai.com/v1"},
		{"", []string{localServer, "OPENAI_MODEL=a", "ANTHROPIC_MODEL=b"}, "openai a http://localhost:1/v1"},
		{"qwen3", []string{localServer, "OPENAI_MODEL=a"}, "openai qwen3 http://localhost:1/v1"},
		{"meta-llama/llama-3", []string{localServer}, "openai meta-llama/llama-3 http://localhost:1/v1"},
		{"openai/anthropic/x", []string{anthropicKey, localServer}, "openai anthropic/x http://localhost:1/v1"},
		{"", []string{"OPENAI_BASE_URL=http://ann:pw@localhost:1/v1/?key=k#top"}, "openai " + defaultChatModel + " http://localhost:1/v1"},
	} {
		got, err := pool.Select(c.name, Setup{Getenv: envOf(c.env...)})
		if err != nil || got.Name+" "+got.Model+" "+got.Endpoint != c.want {
			t.Errorf("%v: got %+v, %v", c, got, err)
		}
	}
}

func TestSelectionErrors(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "the daemon's own")
	for _, c := range []struct {
		name string
		env  []string
		none bool
		text string
	}{
		{"", nil, true, "set ANTHROPIC_API_KEY or OPENAI_API_KEY"},
		{"qwen3", []string{"ANTHROPIC_BASE_URL=http://localhost:1"}, true, "ANTHROPIC_API_KEY"},
		{"anthropic/x", []string{localServer}, true, "name it openai/anthropic/x"},
		{"anthropic/", []string{anthropicKey}, false, "names no model"},
		{"", []string{"OPENAI_API_KEY=hunter2\nmore"}, false, "OPENAI_API_KEY holds"},
		{"", []string{"OPENAI_BASE_URL=localhost:11434/v1"}, false, "OPENAI_BASE_URL is not"},
		{"", []string{"OPENAI_BASE_URL=http://ann:hunter2@local host"}, false, "OPENAI_BASE_URL is not"},
		{"", []string{openAIKey, "https_proxy=ftp://ann:hunter2@proxy"}, false, "HTTPS_PROXY is not"},
		{"", []string{openAIKey, "SSL_CERT_FILE=" + t.TempDir()}, false, "SSL_CERT_FILE names"},
		{"", []string{openAIKey, "SSL_CERT_DIR=certs"}, false, "absolute"},
	} {
		_, err := newPool(t).Select(c.name, Setup{Getenv: envOf(c.env...)})
		if text := fmt.Sprint(err); errors.Is(err, ErrNotConfigured) != c.none || !strings.Contains(text, c.text) || strings.Contains(text, "hunter2") {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestWhatTheServerGets(t *testing.T) {
	seen := make(chan string, 1)
	root := Serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprintf("%s|%s|%s|%s", r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), r.Header.Get("Anthropic-Version"))
		answerEither(w, r)
	}).Base.String()
	for _, c := range [][]string{
		{"/v1/messages||k|2023-06-01", "ANTHROPIC_BASE_URL=" + root, "ANTHROPIC_API_KEY= k\r\n"},
		{"/v1/messages|Bearer t||2023-06-01", "ANTHROPIC_BASE_URL= " + root + "/v1/ ", "ANTHROPIC_API_KEY=k", "ANTHROPIC_AUTH_TOKEN=t"},
		{"/a%2Fb/v1/messages?x=1||k|2023-06-01", "ANTHROPIC_BASE_URL=" + root + "/a%2Fb/v1/messages?x=1", "ANTHROPIC_API_KEY=k"},
		{"/chat/completions|||", "OPENAI_BASE_URL=" + root + "//"},
		{"/v1/chat/completions?api-version=1|Bearer k||", "OPENAI_BASE_URL=" + root + "/v1/chat/completions?api-version=1", "OPENAI_API_KEY=k"},
		{"/chat/completions|Basic YTpi||", "OPENAI_BASE_URL=" + strings.Replace(root, "//", "//a:b@", 1)},
	} {
		if _, err := Stream(t, choose(t, newPool(t), c[1:]...).Provider); err != nil {
			t.Fatal(err)
		}
		if got := <-seen; got != c[0] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestEchoedCredentialsAreScrubbed(t *testing.T) {
	host := Serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprintln(r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), password, r.URL.RawQuery), http.StatusUnauthorized)
	}).Base.Host
	choice := choose(t, newPool(t), anthropicKey, "ANTHROPIC_BASE_URL=http://ann:pw@"+host+"?api-version=2024-10-21&api_key=query%2Fsecret")
	_, err := Stream(t, choice.Provider)
	_ = WantError(t, err, model.Rejected, ": [redacted] Basic [redacted] [redacted] api-version=2024-10-21&api_key=[redacted]")
	if want := []string{"sk-ant-12345678", "pw", "YW5uOnB3", "query/secret"}; !slices.Equal(choice.Secrets, want) {
		t.Errorf("got %q", choice.Secrets)
	}
}
