package toolnames

import "encoding/json"

// chooseEditForm chooses between the two forms of an edit call, a list or a single replacement,
// and drops the other form. A list wins unless it is empty. A list of one becomes a single
// replacement. several says that the list remains.
func (o object) chooseEditForm() (_ object, several bool) {
	given := o.get("edits")
	edits, isList := parseList(given)
	if given == nil || isList && len(edits) == 0 {
		return o.without("edits"), false
	}
	if len(edits) == 1 {
		if only, ok := parseObject(edits[0]); ok {
			o = o.withoutReplacement().without("edits")
			for _, m := range only {
				if m.key == "old_text" || m.key == "new_text" || m.key == "replace_all" {
					o = append(o, m)
				}
			}
			return o, false
		}
	}
	return o.withoutReplacement(), true
}

func (o object) withoutReplacement() object {
	return o.without("old_text", "new_text", "old_string", "new_string", "replace_all")
}

// parseList reads a JSON array. It also takes null, and an array inside a string, as the engine does.
func parseList(v json.RawMessage) (items []json.RawMessage, ok bool) {
	err := json.Unmarshal([]byte(unquoted(v)), &items)
	return items, err == nil
}

// editListConverter returns the conversion of a list of edits.
func editListConverter(dir direction) func(json.RawMessage) json.RawMessage {
	return func(v json.RawMessage) json.RawMessage {
		edits, ok := parseList(v)
		if !ok {
			return v
		}
		out := []byte("[")
		for i, item := range edits {
			if i > 0 {
				out = append(out, ',')
			}
			if o, ok := parseObject(item); ok {
				item = o.translate(replacementFields(), dir).encode()
			}
			out = append(out, item...)
		}
		return append(out, ']')
	}
}
