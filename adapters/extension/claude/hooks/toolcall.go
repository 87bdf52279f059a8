package hooks

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func callFields(s hook.Session, call api.ToolCall) fields {
	return fields{"tool_name": call.Tool, "tool_input": toolInput(s, call), "tool_use_id": call.CallID}
}

// toolInput returns a call's input with a built-in tool's path made absolute.
func toolInput(s hook.Session, call api.ToolCall) json.RawMessage {
	if len(call.Input) == 0 {
		return json.RawMessage("{}")
	}
	key := pathKey(call.Tool)
	var input map[string]json.RawMessage
	var path string
	if key == "" || json.Unmarshal(call.Input, &input) != nil || json.Unmarshal(input[key], &path) != nil || path == "" {
		return call.Input
	}
	input[key], _ = api.Encode(absolutePath(s, path))
	encoded, _ := api.Encode(input) // All of it was decoded from JSON.
	return encoded
}

// pathKey returns the key that holds the path in a built-in tool's input, or "".
func pathKey(toolName string) string {
	switch toolName {
	case "Read", "Write", "Edit", "MultiEdit":
		return "file_path"
	case "NotebookEdit":
		return "notebook_path"
	case "Glob", "Grep":
		return "path"
	}
	return ""
}

// absolutePath makes a path absolute. It does not resolve symbolic links, since guards go by names.
// The exception is a path with "..", which after a link could name another file than the tool opens.
func absolutePath(s hook.Session, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = tool.Getenv(s.Facts().Environ, "HOME") + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = s.Dir + "/" + path
	}
	if dir, name := filepath.Split(path); slices.Contains(strings.Split(dir, "/"), "..") {
		if resolved, err := disk.Resolve("/", "", dir); err == nil {
			return filepath.Join(resolved, name)
		}
	}
	return filepath.Clean(path)
}

// toolResponse turns a result into the object that Claude Code's tool would give.
func toolResponse(toolName string, input json.RawMessage, content string) fields {
	given := func(key string) gjson.Result { return gjson.GetBytes(input, key) }
	path := given(pathKey(toolName)).Str
	switch toolName {
	case "Bash":
		return fields{"stdout": content, "stderr": "", "interrupted": false}
	case "Read":
		return fields{"type": "text", "file": fields{"filePath": path, "content": content}}
	case "Write":
		return fields{"filePath": path, "success": true, "content": given("content").Str}
	case "Edit":
		return fields{
			"filePath":   path,
			"success":    true,
			"oldString":  given("old_string").Str,
			"newString":  given("new_string").Str,
			"replaceAll": given("replace_all").Bool(),
		}
	case "MultiEdit":
		return fields{"filePath": path, "success": true, "edits": json.RawMessage(cmp.Or(given("edits").Raw, "null"))}
	case "Glob", "Grep":
		return fields{"content": content}
	}
	return fields{"content": []fields{{"type": "text", "text": content}}}
}
