package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestARealModel is opt-in; docs/providers.md has the command.
func TestARealModel(t *testing.T) {
	weights := os.Getenv("LUC_TEST_GGUF")
	if weights == "" {
		t.Skip("set LUC_TEST_GGUF to an instruct model, and put llama-server on PATH")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := free.Addr().(*net.TCPAddr)
	must(t, free.Close())
	args := []string{"-m", weights, "--host", "127.0.0.1", "--port", fmt.Sprint(address.Port), "-c", "8192", "-np", "1", "--temp", "0", "--jinja"}
	if template := os.Getenv("LUC_TEST_CHAT_TEMPLATE"); template != "" {
		args = append(args, "--chat-template-file", template)
	}
	server := exec.Command("llama-server", args...)
	must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	eventually(t, "llama-server to load the model", func() bool {
		response, err := http.Get(fmt.Sprintf("http://%s/health", address))
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})

	w := newWorld(t).keyless().with(fmt.Sprintf("OPENAI_BASE_URL=http://%s/v1", address), "LUC_MAX_TOKENS=200")
	ask := func(prompt string) (types []string, ended, result string) {
		out := w.Run("-p", "--max-turns", "3", "--timeout", "8m", "--output-format", "events", prompt)
		for _, e := range lines(out.Stdout) {
			switch types = append(types, e.Get("type").Str); e.Get("type").Str {
			case "turn.ended":
				ended = e.Get("data").Raw
			case "tool.finished":
				result += e.Get("data.content").Str
			}
		}
		t.Logf("%s\nexit %d %s\n%s", prompt, out.Code, out.Stderr, ended)
		return types, ended, result
	}

	types, ended, _ := ask("What is the capital of France? Answer in one sentence, without tools.")
	has(t, ended, `"status":"completed"`, "Paris")
	lacks(t, ended, "estimated")
	if deltas := strings.Count(strings.Join(types, " "), "message.delta"); deltas < 2 {
		t.Errorf("the answer came in %d deltas", deltas)
	}

	w.put("notes.txt", "The code word is marzipan.\n")
	_, _, result := ask("Read the file notes.txt with the Read tool.")
	if result == "" {
		t.Skip("the answer was streamed, but this model and template made no tool call")
	}
	has(t, result, "marzipan")
}
