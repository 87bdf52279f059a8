package luc

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// file is a manifest that is being read.
type file struct {
	path string
	data []byte
	// node is the whole, once it is decoded, or one entry of a list.
	node   *yaml.Node
	digest string
}

func (f *file) decode(target any) (err error) {
	f.digest = tool.Digest(f.data)
	if f.node, err = configfile.Parse(f.path, f.data); err != nil {
		return err
	}
	if room := maxAliased; !fits(f.node, false, &room) {
		return configfile.Errorf(f.path, 1, "its YAML aliases repeat more than the limit of 4 MiB; write fewer")
	}
	return configfile.Decode(f.path, f.node, target)
}

// maxAliased is needed because the decoder's own limit is for one entry at a time.
const maxAliased = 4 << 20

// fits takes from room what the aliases below a node stand for.
func fits(node *yaml.Node, aliased bool, room *int) bool {
	const nodeSize = 64
	if aliased {
		*room -= nodeSize + len(node.Value)
	}
	if *room < 0 || node.Alias != nil && !fits(node.Alias, true, room) {
		return false
	}
	return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !fits(child, aliased, room) })
}

// entry decodes a part of the file, and returns it as a file of its own.
func (f *file) entry(node *yaml.Node, target any) (*file, error) {
	return &file{f.path, f.data, node, f.digest}, configfile.Decode(f.path, node, target)
}

// errorf returns a fault at a key, in which dots part nested ones.
func (f *file) errorf(key, format string, args ...any) error {
	return configfile.Errorf(f.path, configfile.Line(f.node, strings.Split(key, ".")...), format, args...)
}

func (f *file) checkSchema(given, want string) error {
	if word(given) != want {
		return f.errorf("schema", "the schema is %q; write schema: %s", given, want)
	}
	return nil
}

func (f *file) asset(kind api.AssetKind, name, description, runs string, content asset.Content) asset.Found {
	if f.digest == "" {
		f.digest = tool.Digest(f.data)
	}
	about := api.Asset{Kind: kind, Name: name, Description: strings.TrimSpace(description), Source: f.path, Runs: runs}
	return asset.Found{Assets: []asset.Asset{{Asset: about, Content: content, Digest: f.digest}}}
}

// object decodes the mapping at a key into values that JSON can hold. It is empty if there is none.
func (f *file) object(key string, node *yaml.Node) (map[string]any, error) {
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

// word returns a keyword or an id in the form in which it is compared.
func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func words(texts []string) (all []string) {
	for _, text := range texts {
		if text = word(text); text != "" {
			all = append(all, text)
		}
	}
	return all
}

func seconds(given float64, otherwise time.Duration) time.Duration {
	const longest = 1e9 // within a Duration
	if given > 0 {
		return time.Duration(min(given, longest) * float64(time.Second))
	}
	return otherwise
}
