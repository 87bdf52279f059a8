package files

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

// redirectEdit recognises the calls of Edit that other harnesses' tools take: one with a
// command, such as view or create, and one with a list of edits. Rules and hooks then see the real tool.
func redirectEdit(input json.RawMessage) (name string, redirected json.RawMessage, ok bool) {
	given := gjson.GetManyBytes(input, "command", "edits")
	var fields map[string]json.RawMessage
	if !given[0].Exists() && !given[1].Exists() || json.Unmarshal(input, &fields) != nil {
		return "", nil, false
	}
	name = map[string]string{"view": "Read", "create": "Write", "str_replace": "Edit"}[given[0].Str]
	switch {
	case name != "":
		delete(fields, "command")
	case given[1].Exists():
		name = "MultiEdit"
		fields["edits"] = respellEdits(given[1])
	default:
		return "", nil, false
	}
	redirected, err := api.Encode(fields)
	return name, redirected, err == nil
}

// respellEdits gives the fields of each edit their own names. What it cannot follow stays, for MultiEdit to refuse.
func respellEdits(list gjson.Result) json.RawMessage {
	ownNames := map[string]string{
		"oldText": "old_string", "old_text": "old_string", "oldString": "old_string", "old_str": "old_string",
		"newText": "new_string", "new_text": "new_string", "newString": "new_string", "new_str": "new_string",
		"replaceAll": "replace_all",
	}
	var edits []map[string]json.RawMessage
	if json.Unmarshal([]byte(list.String()), &edits) != nil { // String also unwraps a list that was sent as a string
		return json.RawMessage(list.Raw)
	}
	for _, fields := range edits {
		for other, own := range ownNames {
			if fields[other] != nil && fields[own] == nil {
				fields[own] = fields[other]
				delete(fields, other)
			}
		}
	}
	respelt, err := api.Encode(edits)
	if err != nil {
		return json.RawMessage(list.Raw)
	}
	return respelt
}
