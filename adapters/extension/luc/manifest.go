package luc

import (
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// manifestFile is a manifest that is being read, or one entry of a list in it. It decodes
// the content, gives errors their line, and makes the assets.
type manifestFile struct {
	path string
	data []byte
	// node is the decoded file or entry. Errors are located within it.
	node *yaml.Node
	// digest is that of the whole file. It is computed once, for all of the file's assets.
	digest string
}

func (f *manifestFile) decode(target any) error {
	f.digest = tool.Digest(f.data)
	node, err := configfile.Parse(f.path, f.data)
	if err != nil {
		return err
	}
	f.node = node
	room := maxAliased
	if !aliasesFit(node, false, &room) {
		return configfile.Errorf(f.path, 1, "its YAML aliases repeat more than the limit of 4 MiB; write fewer")
	}
	return configfile.Decode(f.path, node, target)
}

// maxAliased bounds what the YAML aliases of a whole file expand to. The decoder's own
// limit is not enough, because it applies to one entry at a time.
const maxAliased = 4 << 20

// aliasesFit subtracts from room the size of what the aliases below a node expand to, and
// reports whether that fits.
func aliasesFit(node *yaml.Node, inAlias bool, room *int) bool {
	const nodeSize = 64
	if inAlias {
		*room -= nodeSize + len(node.Value)
	}
	if *room < 0 {
		return false
	}
	if node.Alias != nil && !aliasesFit(node.Alias, true, room) {
		return false
	}
	for _, child := range node.Content {
		if !aliasesFit(child, inAlias, room) {
			return false
		}
	}
	return true
}

// decodeEntry decodes a part of the file, and returns a manifestFile for that part.
func (f *manifestFile) decodeEntry(node *yaml.Node, target any) (*manifestFile, error) {
	entry := *f
	entry.node = node
	return &entry, configfile.Decode(f.path, node, target)
}

// decodeObject decodes the mapping at a key into values that JSON can hold. The result is
// empty if there is no mapping.
func (f *manifestFile) decodeObject(key string, node *yaml.Node) (map[string]any, error) {
	object := configfile.Object{}
	if err := configfile.Decode(f.path, node, &object); err != nil {
		return nil, err
	}
	if _, err := api.Encode(object); err != nil {
		return nil, f.errorf(key, "%s holds what JSON cannot, such as .inf; remove or quote that", key)
	}
	if object == nil {
		object = configfile.Object{}
	}
	return object, nil
}

// errorf returns an error at the line of a key. A nested key is written with dots.
func (f *manifestFile) errorf(key, format string, args ...any) error {
	return configfile.Errorf(f.path, configfile.Line(f.node, strings.Split(key, ".")...), format, args...)
}

func (f *manifestFile) checkSchema(given, want string) error {
	if keyword(given) != want {
		return f.errorf("schema", "the schema is %q; write schema: %s", given, want)
	}
	return nil
}

// asset returns one asset of this file. runs tells the user what trusting it would run.
func (f *manifestFile) asset(kind api.AssetKind, name, description, runs string, content asset.Content) asset.Found {
	if f.digest == "" {
		f.digest = tool.Digest(f.data)
	}
	about := api.Asset{Kind: kind, Name: name, Description: strings.TrimSpace(description), Source: f.path, Runs: runs}
	return asset.Found{Assets: []asset.Asset{{Asset: about, Content: content, Digest: f.digest}}}
}

// keyword returns a keyword or an id in the form in which it is compared.
func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// keywords applies keyword to a list, and drops the blank items.
func keywords(texts []string) []string {
	var all []string
	for _, text := range texts {
		if !isBlank(text) {
			all = append(all, keyword(text))
		}
	}
	return all
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// secondsOr returns a number of seconds as a duration, or fallback if it is not above 0.
func secondsOr(seconds float64, fallback time.Duration) time.Duration {
	const maxSeconds = 1e9 // This many still fit in a Duration.
	if seconds > 0 {
		return time.Duration(min(seconds, maxSeconds) * float64(time.Second))
	}
	return fallback
}
