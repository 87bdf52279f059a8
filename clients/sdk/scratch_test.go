package sdk_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/luc-harness/luc/clients/sdk"
)

// scratchOptions builds luc and starts a model that runs one command, then answers.
func scratchOptions() (sdk.Options, func()) {
	return scratchOptionsCalling("Bash", `{"command":"echo 42 | tee answer"}`)
}

// scratchOptionsCalling is scratchOptions with a model that makes the given call.
func scratchOptionsCalling(tool, input string) (sdk.Options, func()) {
	dir, err := os.MkdirTemp("", "luc")
	check(err)
	luc := filepath.Join(dir, "luc")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) // as the tests are built, so that nothing is compiled twice
	check(exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-ldflags=-w", "-o", luc, "github.com/luc-harness/luc/cmd/luc").Run())
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		delta := fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"1","function":{"name":%q,"arguments":%q}}]}`, tool, input)
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"role":"tool"`) {
			delta = `{"content":"It is 42."}`
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", delta)
	}))
	o := sdk.Options{Executable: luc, Dir: dir, Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "OPENAI_BASE_URL=" + model.URL}}
	return o, func() {
		check(sdk.Stop(context.Background(), o))
		model.Close()
		check(os.RemoveAll(dir))
	}
}
