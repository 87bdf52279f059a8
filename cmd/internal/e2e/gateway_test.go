package e2e

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// gatewayConfig names each model after the wire that the gateway speaks to it.
const gatewayConfig = `
model_list:
  - model_name: via-anthropic
    litellm_params: {model: anthropic/scripted-model, api_base: "%[1]s", api_key: upstream}
  - model_name: via-chat
    litellm_params: {model: hosted_vllm/scripted-model, api_base: "%[1]s/v1", api_key: upstream, use_chat_completions_api: true}
  - model_name: via-responses
    litellm_params: {model: openai/scripted-model, api_base: "%[1]s/v1", api_key: upstream}
    model_info: {mode: responses, supports_native_streaming: true}
  - model_name: claude-sonnet-5-5
    litellm_params: {model: anthropic/claude-sonnet-5-5, api_base: "%[1]s", api_key: upstream}
router_settings: {num_retries: 0, disable_cooldowns: true}
general_settings: {master_key: %[2]s}
`

// TestThroughAGateway is opt-in. LiteLLM is a second reader and writer of all
// three wires, and translates between them.
func TestThroughAGateway(t *testing.T) {
	program := os.Getenv("LUC_TEST_LITELLM")
	if program == "" {
		t.Skip("set LUC_TEST_LITELLM to the litellm program of: pip install 'litellm[proxy]'")
	}
	var script atomic.Pointer[func(*scripted.Request) reply]
	upstream, err := scripted.Start(func(r *scripted.Request) reply { return (*script.Load())(r) })
	must(t, err)
	t.Cleanup(upstream.Close)
	gateway := scripted.Server{URL: startGateway(t, program, upstream.URL)}

	wires := []scripted.Wire{scripted.Anthropic, scripted.Chat, scripted.Responses}
	for _, near := range wires {
		for _, far := range wires {
			t.Run(fmt.Sprintf("%s to %s", near, far), func(t *testing.T) {
				w := newWorld(t).keyless().with(gateway.Env(near)...).with("LUC_MODEL=via-" + string(far))
				useGateway(w, near, far, func(next func(*scripted.Request) reply) { script.Store(&next) })
			})
		}
	}
}

func useGateway(w *world, near, far scripted.Wire, play func(func(*scripted.Request) reply)) {
	t := w.t
	var last atomic.Pointer[scripted.Request]
	replies := scripted.Sequence(
		reply{Thinking: "I should look.", Text: "Looking.", Calls: []scripted.Call{read("notes.txt")}},
		reply{Text: "It is in the notes.", DeltaSize: 4},
		reply{Status: http.StatusTooManyRequests, Body: `{"type":"error","error":{"type":"rate_limit_error","message":"Slow down."}}`},
		say("Still there."),
	)
	play(func(r *scripted.Request) reply {
		last.Store(r)
		return replies(r)
	})
	w.put("notes.txt", "The code word is marzipan.\n")
	has(t, w.auto("Find the code word.").Stdout, "It is in the notes.")
	first := w.stored("s", "message.assistant")[0].Get("data")
	equal(t, "thinking", first.Get("thinking").Str, "I should look.")
	equal(t, "output tokens", first.Get("usage.output_tokens").Int(), scripted.OutputTokens)

	out := w.luc(0, "-p", "-r", "s", "--output-format", "events", "And now?")
	has(t, out.Stdout, "Still there.")
	has(t, strings.Join(field(w.stored("s", "provider.retried"), "data.error"), ""), "429", "Slow down.")
	equal(t, "the model's wire", last.Load().Wire, far)
	has(t, string(last.Load().Body), "Find the code word.", "Looking.", "notes.txt", "marzipan", "It is in the notes.", "And now?")
	if near == far && far != scripted.Chat {
		has(t, string(last.Load().Body), scripted.Signature)
	}

	overflow := `{"error":{"type":"invalid_request_error","code":"context_length_exceeded","message":"This model's maximum context length is 8192 tokens."}}`
	if far == scripted.Anthropic {
		overflow = `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 9000 tokens > 8192 maximum"}}`
	}
	play(func(*scripted.Request) reply { return reply{Status: http.StatusBadRequest, Body: overflow} })
	has(t, w.Run("-p", "--output-format", "events", "Too much.").Stdout, "use a larger model")
}

// startGateway runs LiteLLM's proxy until the test ends, and returns its URL.
func startGateway(t *testing.T, program, upstream string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := free.Addr().(*net.TCPAddr)
	must(t, free.Close())
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), fmt.Appendf(nil, gatewayConfig, upstream, scripted.Key), 0o600))

	var output bytes.Buffer
	proxy := exec.Command(program, "--config", "config.yaml", "--host", "127.0.0.1", "--port", fmt.Sprint(address.Port))
	proxy.Dir, proxy.Stdout, proxy.Stderr = dir, &output, &output
	// It reports to nobody, and uses its own copy of each table that it would fetch.
	proxy.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "HF_HUB_OFFLINE=1", "LITELLM_TELEMETRY_DISABLED=true",
		"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_AUTOROUTER_PRESETS=True",
		"LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_LOCAL_BLOG_POSTS=True", "LITELLM_LOCAL_POLICY_TEMPLATES=True",
	}
	proxy.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, proxy.Start())
	t.Cleanup(func() {
		_, _ = syscall.Kill(-proxy.Process.Pid, syscall.SIGKILL), proxy.Wait()
		if t.Failed() {
			t.Logf("the gateway's output ends:\n%s", output.Bytes()[max(output.Len()-4000, 0):])
		}
	})
	url := "http://" + address.String()
	eventually(t, "the gateway to start", func() bool {
		response, err := http.Get(url + "/health/liveliness")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return url
}
