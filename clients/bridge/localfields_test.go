package bridge

import (
	"testing"

	"github.com/luc-harness/luc/clients/sdk"
)

func TestWhatDescribesThisMachineStaysHere(t *testing.T) {
	const hello = `{"id":12345678901234567890,"method":"initialize","params":{"Env":{"KEY":"k"},"cwd":"/a","umask":0}}`
	const other = `{"method":"mcp/add", "params":{"env":{}}}`
	box := sdk.Options{Remote: "box"}
	for _, c := range []struct {
		options       sdk.Options
		message, want string
	}{
		{sdk.Options{}, hello, hello},
		{box, hello, `{"id":12345678901234567890,"method":"initialize","params":{"cwd":"/a"}}`},
		{sdk.Options{Remote: "box", Dir: "d"}, "[1, " + hello + "]", `[1,{"id":12345678901234567890,"method":"initialize","params":{}}]`},
		{box, other, other},
		{box, "[]", "[]"},
		{box, "{", "{"},
	} {
		if got := withoutFields([]byte(c.message), localFields(c.options)); string(got) != c.want {
			t.Errorf("%s became %s", c.message, got)
		}
	}
}
