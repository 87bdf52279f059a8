package bridge

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// localFields returns the parameters of initialize that describe this machine, and so must
// not reach a remote daemon.
func localFields(o sdk.Options) []string {
	switch {
	case o.Remote == "":
		return nil
	case o.Dir == "":
		return []string{"env", "env_bytes", "umask"}
	}
	return []string{"env", "env_bytes", "umask", "cwd"}
}

// withoutFields takes fields out of the parameters of initialize, in a batch too.
// Any other message stays as it is.
func withoutFields(message []byte, fields []string) []byte {
	if len(fields) == 0 {
		return message
	}
	var batch []json.RawMessage
	if json.Unmarshal(message, &batch) != nil || len(batch) == 0 {
		return requestWithoutFields(message, fields)
	}
	for i := range batch {
		batch[i] = requestWithoutFields(batch[i], fields)
	}
	message, _ = api.Encode(batch) // What was decoded from JSON encodes.
	return message
}

func requestWithoutFields(message []byte, fields []string) []byte {
	var request map[string]json.RawMessage
	if json.Unmarshal(message, &request) != nil {
		return message
	}
	var method string
	if json.Unmarshal(request["method"], &method) != nil || method != api.Initialize.Name {
		return message
	}
	var params map[string]json.RawMessage
	if json.Unmarshal(request["params"], &params) != nil {
		return message
	}
	for _, field := range fields {
		// The daemon ignores the case of a name.
		maps.DeleteFunc(params, func(name string, _ json.RawMessage) bool { return strings.EqualFold(name, field) })
	}
	// What was decoded from JSON encodes.
	request["params"], _ = api.Encode(params)
	message, _ = api.Encode(request)
	return message
}
