package mcp

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
)

// Add puts a server last in a file like .mcp.json, and changes nothing else. A
// name that is taken is an error. A new file is private, unless it is a .mcp.json,
// which is meant to be shared.
func Add(files *disk.Files, path, name string, s api.Server) error {
	s, err := check(name, s)
	if err != nil {
		return api.Errorf(api.CodeInvalidParams, "the MCP server %q: %v", name, err)
	}
	return edit(files, path, func(doc string) (string, error) {
		servers, wrapped := serversOf(doc)
		switch {
		case servers.find(name) >= 0:
			return "", api.Errorf(api.CodeInvalidParams, "%s already has an MCP server %q; remove that first, with luc mcp remove", path, name)
		case wrapped && servers.Type == gjson.Null:
			doc = doc[:servers.Index] + "{}" + doc[servers.Index+len(servers.Raw):]
			servers, _ = serversOf(doc)
		case wrapped && !servers.IsObject():
			return "", api.Errorf(api.CodeInvalidParams, "%s: %s is not an object; mend it first", path, wrapper)
		case !wrapped && !slices.ContainsFunc(servers.members, member.isServer):
			return servers.insert(doc, wrapper, map[string]api.Server{name: s})
		}
		return servers.insert(doc, name, s)
	})
}

// Remove takes a server out of a file like .mcp.json, and changes nothing else.
func Remove(files *disk.Files, path, name string) error {
	return edit(files, path, func(doc string) (string, error) {
		servers, _ := serversOf(doc)
		if servers.find(name) < 0 {
			return "", api.Errorf(api.CodeNotFound, "%s has no MCP server %q; luc mcp list says where each one is defined", path, name)
		}
		for ; servers.find(name) >= 0; servers, _ = serversOf(doc) {
			doc = servers.without(doc, servers.find(name))
		}
		return doc, nil
	})
}

// edit gives change a valid JSON object, in UTF-8.
func edit(files *disk.Files, path string, change func(string) (string, error)) error {
	resolved, err := disk.Resolve("/", "", path)
	if err != nil {
		return err
	}
	if filepath.Ext(resolved) != filepath.Ext(path) {
		return api.Errorf(api.CodeInvalidParams, "%s is a link to %s, which is another kind of file", path, resolved)
	}
	umask := fs.FileMode(0o077)
	if filepath.Base(path) == ".mcp.json" {
		umask = disk.DefaultUmask
	}
	return files.UpdateUnder(umask, resolved, func(current []byte) ([]byte, error) {
		format := text.Detect(current)
		doc := format.Decode(current)
		if len(bytes.TrimSpace(doc)) == 0 {
			doc = []byte("{}\n")
		}
		if _, err := configfile.Parse(path, doc); err != nil {
			return nil, api.Errorf(api.CodeInvalidParams, "%v; mend it first", err)
		}
		if !json.Valid(doc) || bytes.TrimSpace(doc)[0] != '{' {
			return nil, api.Errorf(api.CodeInvalidParams, "%s is not a JSON object; mend it first", path)
		}
		changed, err := change(string(doc))
		if err != nil {
			return nil, err
		}
		return format.Encode([]byte(changed)), nil
	})
}

// object and member know their places in a document.
type object struct {
	gjson.Result
	members []member
}

type member struct{ key, value gjson.Result }

func (m member) end() int { return m.value.Index + len(m.value.Raw) }

func (m member) isServer() bool {
	return m.value.Get("command").Exists() || m.value.Get("url").Exists()
}

func serversOf(doc string) (servers object, wrapped bool) {
	servers = objectOf(gjson.Parse(doc))
	for _, m := range servers.members {
		if strings.EqualFold(m.key.Str, wrapper) {
			servers, wrapped = objectOf(m.value), true
		}
	}
	return servers, wrapped
}

func objectOf(value gjson.Result) object {
	o := object{Result: value}
	if o.Raw = strings.TrimSpace(o.Raw); o.IsObject() {
		o.ForEach(func(key, value gjson.Result) bool {
			o.members = append(o.members, member{key, value})
			return true
		})
	}
	return o
}

func (o object) find(name string) int {
	return slices.IndexFunc(o.members, func(m member) bool { return m.key.Str == name })
}

func (o object) closer() int { return o.Index + len(o.Raw) - 1 }

// insert adds a last member, indented like its neighbours.
func (o object) insert(doc, name string, value any) (string, error) {
	outer, step := indentAt(doc, o.Index), "  "
	if len(o.members) > 0 {
		if deeper := strings.TrimPrefix(indentAt(doc, o.members[0].key.Index), outer); deeper != "" {
			step = deeper
		}
	}
	var wrapped bytes.Buffer
	encoder := json.NewEncoder(&wrapped)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(outer, step)
	if err := encoder.Encode(map[string]any{name: value}); err != nil {
		return "", err
	}
	inside := strings.TrimSuffix(wrapped.String()[1:], "}\n")
	if strings.Contains(doc, "\r\n") {
		inside = strings.ReplaceAll(inside, "\n", "\r\n")
	}
	if len(o.members) == 0 {
		return doc[:o.Index+1] + inside + doc[o.closer():], nil
	}
	end := o.members[len(o.members)-1].end()
	return doc[:end] + "," + strings.TrimRight(inside, " \t\r\n") + doc[end:], nil
}

func (o object) without(doc string, i int) string {
	switch {
	case i > 0:
		return doc[:o.members[i-1].end()] + doc[o.members[i].end():]
	case len(o.members) > 1:
		return doc[:o.members[0].key.Index] + doc[o.members[1].key.Index:]
	}
	return doc[:o.Index+1] + doc[o.closer():]
}

func indentAt(doc string, index int) string {
	line := doc[strings.LastIndexByte(doc[:index], '\n')+1 : index]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
