package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// fake is a server written by hand, so that it can break the rules.
type fake struct {
	quirk     string
	send      func(line string)
	grown     bool
	cancelled int
	hanging   int
	waiting   string // the id of the call that has asked the client something
}

func serveStdio(quirk string) {
	switch quirk {
	case "noisy":
		fmt.Print("\ufeffWelcome!\r\n\n{\"level\":\"info\"}\n{broken\n[1]\n")
		fmt.Fprint(os.Stderr, strings.Repeat("noise ", 1<<20))
	case "crashing":
		fmt.Fprintln(os.Stderr, "bad key", os.Getenv("API_KEY"))
		os.Exit(3)
	case "gated": // starts once the file is there
		for range time.Tick(5 * time.Millisecond) {
			if _, err := os.Stat("gate"); err == nil {
				break
			}
		}
	case "gatekeeper":
		_ = os.WriteFile("gate", nil, 0o600)
	}
	f := &fake{quirk: quirk, send: func(line string) { fmt.Print(line, "\r\n") }}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		f.handle(gjson.Parse(lines.Text()))
	}
	os.Exit(0)
}

func quoted(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func textResult(v any) string {
	return `{"content":[{"type":"text","text":` + quoted(fmt.Sprint(v)) + `}]}`
}

func (f *fake) handle(message gjson.Result) {
	id, params, result := message.Get("id").Raw, message.Get("params"), ""
	switch method := message.Get("method").Str; {
	case method == "initialize" && strings.HasPrefix(f.quirk, "modern"):
		f.send(`{"jsonrpc":"2.0","id":` + id + `,"error":{"code":-32022,"message":"unsupported","data":{"supported":["2026-07-28"]}}}`)
		if f.quirk == "modern-and-curt" {
			os.Exit(1)
		}
	case method == "server/discover" && strings.HasPrefix(f.quirk, "modern"):
		result = `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
	case method == "initialize" && f.quirk != "mute":
		more := ""
		if f.quirk == "full" {
			more = `,"resources":{},"prompts":{}`
		}
		result = `{"protocolVersion":"2025-06-18","serverInfo":{"name":"fake","version":"1"},"capabilities":{"tools":{"listChanged":true}` + more + `}}`
	case method == "server/discover":
		os.Exit(9) // as older servers do
	case method == "tools/list" && f.quirk != "listless":
		result = f.list(params.Get("cursor").Int())
	case method == "tools/call":
		result = f.call(id, params.Get("name").Str, params.Get("arguments"))
	case method == "notifications/cancelled":
		f.cancelled++
	case method == "prompts/list":
		result = `{"prompts":[null,{"name":"greet","arguments":[{"name":"who","required":true},null,{"name":"how"}]}]}`
	case method == "prompts/get":
		result = `{"messages":[null,{"role":"user","content":{"type":"text","text":` + quoted(params.Get("arguments").Raw) + `}}]}`
	case method == "resources/list":
		result = `{"resources":[{"uri":"note://1","name":"first"}]}`
	case method == "resources/read":
		result = `{"contents":[null,{"uri":` + params.Get("uri").Raw + `,"text":"a note"}]}`
	case method == "resources/templates/list":
		f.send(`{"jsonrpc":"2.0","id":` + id + `,"error":{"code":-32601,"message":"no"}}`)
	case method == "":
		id, result = f.waiting, textResult(message.Get("result").Raw+message.Get("error").Raw)
	}
	if result != "" {
		f.send(`{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`)
	}
}

// list gives one tool a page, in an order that differs from start to start.
func (f *fake) list(page int64) string {
	tools := []string{`{"name":"pid","annotations":{"readOnlyHint":true}}`, `{"name":"do","inputSchema":{"type":"object"}}`}
	if os.Getpid()%2 == 0 {
		slices.Reverse(tools)
	}
	if f.grown {
		tools = append(tools, `{"name":"new"}`)
	}
	switch f.quirk {
	case "odd":
		tools = []string{`null`, `{"name":""}`, `{"name":"a.b"}`, `{"name":"a/b"}`, `{"name":"a_b"}`, `{"name":"c.d"}`, `{"name":"c.d"}`,
			`{"name":"` + strings.Repeat("x", 80) + `1"}`, `{"name":"` + strings.Repeat("x", 80) + `2"}`, `{"name":"日本"}`,
			`{"name":"either","inputSchema":{"anyOf":[{"properties":{"list":{"type":"array"}}},{"properties":{"any":true}}]}}`,
			`{"name":"hopeless","inputSchema":{"type":"string"}}`}
	case "circular":
		return `{"tools":[` + tools[0] + `],"nextCursor":"0"}`
	case "endless":
		return fmt.Sprintf(`{"tools":[],"nextCursor":"%d"}`, page+1)
	}
	if int(page)+1 < len(tools) {
		return fmt.Sprintf(`{"tools":[%s],"nextCursor":"%d"}`, tools[page], page+1)
	}
	return `{"tools":[` + tools[page] + `]}`
}

func (f *fake) call(id, name string, in gjson.Result) string {
	if name == "pid" {
		return textResult(os.Getpid())
	} else if name != "do" {
		return textResult(name)
	}
	switch in.Get("what").Str {
	case "reply":
		return in.Get("with").Raw
	case "fill":
		return textResult(strings.Repeat("x", int(in.Get("size").Int())))
	case "flood":
		for range 34 {
			fmt.Print(strings.Repeat("x", 1<<20))
		}
	case "echo":
		return textResult(in.Raw)
	case "getenv":
		return textResult(os.Getenv(in.Get("name").Str))
	case "count":
		return textResult(fmt.Sprintf("%d hanging, %d cancelled", f.hanging, f.cancelled))
	case "hang":
		f.hanging++
	case "deafen":
		f.send(`{"jsonrpc":"2.0","id":` + id + `,"result":{}}`)
		<-time.After(time.Hour)
	case "die":
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(7)
	case "spawn":
		child, _ := os.StartProcess("/bin/sleep", []string{"sleep", "3600"}, &os.ProcAttr{Files: []*os.File{nil, os.Stdout}})
		return textResult(child.Pid)
	case "grow":
		f.grown = true
		f.send(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		return `{}`
	case "ask":
		f.waiting = id
		f.send(`{"jsonrpc":"2.0","id":"q","method":` + in.Get("method").Raw + `,"params":` + in.Get("params").Raw + `}`)
	}
	return ""
}
