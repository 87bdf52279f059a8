package hooks

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/configfile"
)

// Stored trust refers to hooks by these names and digests, so they must never change.
func TestNamesAndDigestsAreStable(t *testing.T) {
	const file = `{"PreToolUse":[{"matcher":"Bash|Task","hooks":[
		{"command":"check.sh","if":"Bash(git push:*)"},
		{"command":"check.sh","if":"Bash(git push:*)"},
		{"command":"my check","args":["it's","","a=b","a,b","x@y","two\nlines","if","./a-b:c"]},
		{"type":"http","url":"https://example.com/hook","headers":{"B":"2","A":"1"},"allowedEnvVars":["TOKEN"]},
		{"type":"prompt","model":"small","prompt":"Is it safe?"},
		{"type":"mcp_tool","server":"plugin:a:b","tool":"scan","input":{"path":"${cwd}"}},
		{"type":"unknown"}]}]}`
	root := must(configfile.Parse("/p/hooks.json", []byte(file)))
	var got []string
	for _, a := range Parse("/p/hooks.json", root, Origin{Plugin: "kit"}).Assets {
		got = append(got, a.Name+" "+a.Digest)
	}
	same(t, "\n"+strings.Join(got, "\n"), `
kit:PreToolUse-119efb8290ff479b 119efb8290ff479be79285484c0450e7e00719bd473781b9f7885f099232f8c0
kit:PreToolUse-1ff15368a994b431 1ff15368a994b431256eadd6cfc3c95c5587c29a1e9fba5a1c04da59a2b12785
kit:PreToolUse-e142cf75b37c8647 e142cf75b37c864728802e0c77f4b166eaf4b37bcb01432368c6adc737594799
kit:PreToolUse-dbe508c5b7091672 dbe508c5b7091672004db16227db26985772baecd2e4c92e72c01ceeee13caa3
kit:PreToolUse-d1f69c6b4409b7ef d1f69c6b4409b7ef23fc3ae199763066f18f34cb78f03de9b4f32336f4ffce78
kit:PreToolUse-20b5d0f1c4d4d282 20b5d0f1c4d4d282d6ad568618299dcd2f28086d720b1e75307743002edf8d8d
kit:broken-guard-b02f6ac75459cf00 b02f6ac75459cf00809b0d608c2952d6477e0086f7779f40565d2dee2e13a3ae`)
}
