package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// Whatever the SDK decodes from a protected message restores to what was sent.
func FuzzNumbersSurviveTheSDK(f *testing.F) {
	f.Add(`{"a":[9007199254740993,1.10,1e400,-0,2,"1.10 \" 3.0"],"b":{"c":0.5}}`, false)
	f.Add(` 1.0 `, true)
	f.Fuzz(func(t *testing.T, value string, asEvent bool) {
		message := ` {"result":{"tools":[1,{"inputSchema":` + value + `}],"structuredContent":` + value + `}}`
		sent := message
		if asEvent {
			sent = "data: " + strings.ReplaceAll(message, "\n", "\ndata: ") + "\n\n"
		}
		protected, err := io.ReadAll(&protectedMessages{source: bufio.NewReader(strings.NewReader(sent)), events: asEvent})
		if err != nil {
			t.Fatal(err)
		}
		if !json.Valid([]byte(value)) || !json.Valid([]byte(message)) || strings.Contains(value, `\u0000`) {
			return
		}
		var decoded any
		if asEvent {
			protected = bytes.ReplaceAll(append([]byte("\n"), protected...), []byte("\ndata: "), []byte("\n"))
		}
		if err := json.Unmarshal(protected, &decoded); err != nil {
			t.Fatalf("%s: %v", protected, err)
		}
		restored, _ := json.Marshal(restoreNumbers(decoded))
		if !reflect.DeepEqual(withDigits(restored), withDigits([]byte(message))) {
			t.Errorf("sent %s, got %s", message, restored)
		}
	})
}

func withDigits(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // the caller has checked it
	return value
}

func TestATypedNumberIsSentExactlyOrRefused(t *testing.T) {
	for typed, want := range map[string]string{"9007199254740993": "9007199254740993", "0.25": "0.25", "1e400": "", "0.12345678901234567891": ""} {
		value, err := valueOf(&jsonschema.Schema{Type: "number"}, typed, true)
		sent, _ := json.Marshal(value)
		if (err != nil) != (want == "") || err == nil && string(sent) != want {
			t.Errorf("%s: sent %s, with the error %v", typed, sent, err)
		}
	}
}
