package bridge

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// localFields are those of initialize that describe this machine, and so must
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

// without takes fields out of the parameters of initialize, in a batch too. Any
// other message stays as it is.
func without(fields []string, message []byte) []byte {
	if len(fields) == 0 {
		return message
	}
	var batch []json.RawMessage
	if json.Unmarshal(message, &batch) != nil || len(batch) == 0 {
		return requestWithout(fields, message)
	}
	for i := range batch {
		batch[i] = requestWithout(fields, batch[i])
	}
	message, _ = api.Encode(batch) // it was decoded from JSON
	return message
}

func requestWithout(fields []string, message []byte) []byte {
	var request, params map[string]json.RawMessage
	var method string
	if json.Unmarshal(message, &request) != nil || json.Unmarshal(request["method"], &method) != nil ||
		method != api.Initialize.Name || json.Unmarshal(request["params"], &params) != nil {
		return message
	}
	maps.DeleteFunc(params, func(name string, _ json.RawMessage) bool {
		return slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(field, name) }) // as the daemon matches them
	})
	request["params"], _ = api.Encode(params) // both were decoded from JSON
	message, _ = api.Encode(request)
	return message
}
