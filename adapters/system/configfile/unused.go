package configfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/api"
)

// UnusedKeys names, in one note, the keys of a mapping that are not among used
// in any letter case. owner says whose keys they are, as in "the MCP server x".
func UnusedKeys(kind api.AssetKind, path string, node *yaml.Node, owner string, used ...string) []api.Diagnostic {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	var keys []string
	for pair := range slices.Chunk(node.Content, 2) {
		keys = append(keys, pair[0].Value)
	}
	unused := UnusedAmong(keys, used...)
	if len(unused) == 0 {
		return nil
	}
	return []api.Diagnostic{Unused(kind, path, Line(node, unused[0]), owner, unused...)}
}

// UnusedAmong returns the keys that are neither used nor comments, such as $schema or _note.
func UnusedAmong(keys []string, used ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		key = strings.TrimSpace(key)
		isComment := strings.HasPrefix(key, "$") || strings.HasPrefix(key, "_") || strings.HasPrefix(key, "//") || key == "<<"
		return isComment || slices.ContainsFunc(used, func(name string) bool { return strings.EqualFold(name, key) })
	})
}

// Unused returns the note that some keys have no effect. It never quotes their values.
func Unused(kind api.AssetKind, path string, line int, owner string, keys ...string) api.Diagnostic {
	message := fmt.Sprintf("%s: luc does not use %.500s", owner, strings.Join(keys, ", "))
	return api.Diagnostic{Kind: kind, Source: path, Line: line, Message: message}
}
