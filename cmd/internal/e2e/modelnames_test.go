package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestClaudeCodesModelNamesAreResolved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("one"), say("two"), say("three"), say("four"))
	sent := func(n int) string { return gjson.GetBytes(w.rawRequest(n).Body, "model").Str }

	w.luc(0, "-p", "-n", "s", "-m", "sonnet[1m]", "go")
	equal(t, "the model", sent(1), "claude-sonnet-5-6")

	w.slash("/model opus")
	w.slash("go on")
	equal(t, "the model", sent(2), "claude-opus-5-6")

	w.with("ANTHROPIC_DEFAULT_HAIKU_MODEL=team-small[1m]").luc(0, "-p", "-m", "haiku", "go")
	equal(t, "the model", sent(3), "team-small")

	has(t, w.luc(0, "-p", "-m", "sonet-5", "go").Stderr, "Did you mean claude-sonnet-5?")
	equal(t, "the model", sent(4), "sonet-5")
}

func TestCustomHeadersAreSentAndTheirCredentialsKeptSecret(t *testing.T) {
	t.Parallel()
	const secret = "gate-4f9a1c77e0b2"
	w := newWorld(t, calls(bash("printenv ANTHROPIC_CUSTOM_HEADERS; cat note")), say("done"))
	w.put("note", "the gate takes "+secret)
	w.with("ANTHROPIC_CUSTOM_HEADERS=X-Team: blue\nX-Gate-Key: " + secret).auto("go")

	equal(t, "the team", w.rawRequest(1).Header.Get("X-Team"), "blue")
	equal(t, "the gate's key", w.rawRequest(1).Header.Get("X-Gate-Key"), secret)
	has(t, string(w.rawRequest(2).Body), "the gate takes")
	lacks(t, string(w.rawRequest(2).Body), secret)

	refusal := w.with("ANTHROPIC_CUSTOM_HEADERS=X-Team: blue\n"+secret).luc(2, "-p", "go").Stderr
	has(t, refusal, "ANTHROPIC_CUSTOM_HEADERS: line 2 is not a header")
	lacks(t, refusal, secret)
}

func TestAGatewayMayAddTheCloudsCredentials(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*world) (*scripted.Cloud, error){
		"BEDROCK": func(w *world) (*scripted.Cloud, error) { return scripted.StartBedrock(w.Model) },
		"VERTEX":  func(w *world) (*scripted.Cloud, error) { return scripted.StartVertex(w.Model, w.Dir) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, say("one"), say("two"))
			cloud, err := start(w)
			must(t, err)
			t.Cleanup(cloud.Close)
			cloud.AddCredentials()
			w = w.keyless().with(cloud.Env()...).with("CLAUDE_CODE_SKIP_" + name + "_AUTH=1")

			w.luc(0, "-p", "go")
			equal(t, "the authorization", w.rawRequest(1).Header.Get("Authorization"), "")
			w.with("ANTHROPIC_AUTH_TOKEN=for-the-gateway").luc(0, "-p", "go")
			equal(t, "the authorization", w.rawRequest(2).Header.Get("Authorization"), "Bearer for-the-gateway")
		})
	}
}
