package lsp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"
)

// fake is a server for a language in which the word BAD is an error. A hover
// does what the word under it says.
type fake struct {
	quirk string
	texts map[string]string
	heard []string
}

func serveFake(quirk string) {
	if quirk == "broken" {
		fmt.Fprintln(os.Stderr, "no licence")
		os.Exit(3)
	}
	fmt.Println("fake 1.0 is listening")
	f := &fake{quirk: quirk, texts: map[string]string{}}
	for in := bufio.NewReader(os.Stdin); ; {
		body, err := readFrame(in)
		message := gjson.ParseBytes(body)
		if err != nil || message.Get("method").Str == "exit" {
			os.Exit(0)
		}
		if !message.Get("method").Exists() {
			f.heard = append(f.heard, message.Get("id").Raw+" "+message.Get("result").Raw+message.Get("error.code").Raw)
		}
		if answer := f.handle(message.Get("method").Str, message.Get("params")); answer != nil && message.Get("id").Exists() {
			answer["id"] = json.RawMessage(message.Get("id").Raw)
			f.send(answer)
		}
	}
}

func (f *fake) send(message object) {
	message["jsonrpc"] = "2.0"
	body, _ := json.Marshal(message)
	os.Stdout.Write(frame(body))
}

func (f *fake) handle(method string, params gjson.Result) object {
	uri := params.Get("textDocument.uri").Str
	switch method {
	case "":
		return nil
	case "$/cancelRequest":
		f.heard = append(f.heard, "cancel "+params.Get("id").Raw)
	case "textDocument/documentSymbol":
		symbol := func(name string, kind, line int, children ...object) object {
			return object{"name": name, "kind": kind, "selectionRange": object{"start": position{line, 0}}, "children": children}
		}
		locals := []object{symbol("local", kindVariable, 2), symbol("inner", kindFunction, 3)}
		return object{"result": []object{symbol("f", kindFunction, 1, locals...), symbol("top", kindVariable, 0)}}
	case "initialize":
		f.heard = append(f.heard, params.Get("initializationOptions").Raw)
		f.send(object{"method": "window/logMessage", "params": object{"message": "Found 1 source file"}})
		return object{"result": object{"capabilities": object{"diagnosticProvider": f.quirk == "pull"}}}
	case "shutdown":
		return object{"result": nil}
	case "textDocument/didOpen", "textDocument/didChange":
		f.texts[uri] = params.Get("textDocument.text").Str + params.Get("contentChanges.0.text").Str
		if version := params.Get("textDocument.version").Int(); f.quirk == "push" && !strings.Contains(f.texts[uri], "MUTE") {
			f.send(object{"method": "textDocument/publishDiagnostics", "params": object{"uri": uri, "version": version, "diagnostics": f.diagnostics(uri)}})
		}
	case "textDocument/didClose":
		delete(f.texts, uri)
	case "workspace/didChangeWatchedFiles":
		for _, change := range params.Get("changes").Array() {
			f.heard = append(f.heard, change.Get("type").Raw+" "+change.Get("uri").Str)
		}
	case "textDocument/diagnostic":
		return object{"result": object{"items": f.diagnostics(uri)}}
	case "textDocument/definition": // the word is a path
		return object{"result": []object{{"targetUri": uriOf(f.word(params)), "targetSelectionRange": object{"start": position{}}}}}
	case "textDocument/hover":
		return f.hover(f.word(params))
	case "workspace/symbol":
		var symbols []object
		for uri := range f.texts {
			symbols = append(symbols, object{"name": params.Get("query").Str, "kind": kindFunction, "location": object{"uri": uri}})
		}
		return object{"result": symbols}
	}
	return object{"error": object{"code": jsonrpc2.CodeMethodNotFound, "message": "unknown"}}
}

// word returns what stands from a position to the next blank.
func (f *fake) word(params gjson.Result) string {
	at := positionOf(params.Get("position"))
	line := utf16.Encode([]rune(strings.Split(f.texts[params.Get("textDocument.uri").Str], "\n")[at.Line]))
	return strings.Fields(string(utf16.Decode(line[at.Character:])))[0]
}

func (f *fake) hover(word string) object {
	switch word {
	case "crash":
		os.Exit(7)
	case "crashonce":
		if os.Mkdir("crashed", 0o700) == nil {
			os.Exit(7)
		}
	case "garble":
		fmt.Print("Content-Length: 1\r\n\r\n{")
		return nil
	case "sloppy": // messages that mean nothing, and then an answer without a result
		for _, body := range []string{`{}`, `null`, `[]`, `{"id":null,"error":{"code":-32700,"message":"x"}}`, `{"id":999,"result":1}`} {
			fmt.Printf("Content-Length: %d\r\n\r\n%s", len(body), body)
		}
		return object{}
	case "refuse":
		return object{"error": object{"code": -32803, "message": "not today"}}
	case "ask":
		f.send(object{"id": "a", "method": "workspace/configuration", "params": object{"items": []object{{"section": "x"}}}})
		f.send(object{"id": 0, "method": "window/workDoneProgress/create"})
		f.send(object{"id": 7, "method": "workspace/applyEdit"})
	case "huge":
		fmt.Printf("Content-Length: %d\r\n\r\n", maxMessage+1)
		return nil
	case "hang":
		return nil
	case "pid":
		word = fmt.Sprint(os.Getpid())
	case "open":
		word = fmt.Sprint(len(f.texts))
	case "heard":
		word = strings.Join(f.heard, "\n")
	case "environ":
		word = strings.Join(os.Environ(), "\n") + "\n."
	}
	return object{"result": object{"contents": []any{word}}}
}

func (f *fake) diagnostics(uri string) []object {
	found := []object{}
	for i, line := range strings.Split(f.texts[uri], "\n") {
		if before, _, bad := strings.Cut(line, "BAD"); bad {
			start := position{i, len(utf16.Encode([]rune(before)))}
			found = append(found, object{"range": object{"start": start}, "message": fmt.Sprintf("bad\n at line %d", i+1)})
		} else if strings.Contains(line, "ODD") {
			found = append(found, object{"range": object{"start": position{i, 0}}, "message": "odd", "severity": severityWarning})
		}
	}
	return found
}
