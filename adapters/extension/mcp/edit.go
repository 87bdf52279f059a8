package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
	"github.com/luc-harness/luc/api"
)

// Add puts a server last in a file like .mcp.json, and changes nothing else. A
// name that is taken is an error. A new file is private, unless it is a .mcp.json,
// which is meant to be shared.
func Add(files *disk.Files, path, name string, s api.Server) error {
	s, err := normalizeServer(name, s)
	if err != nil {
		return api.Errorf(api.CodeInvalidParams, "the MCP server %q: %v", name, err)
	}
	return editFile(files, path, func(doc *document) error {
		servers, wrapped := doc.servers()
		if servers.Value.Kind() == 'n' { // "mcpServers": null
			servers.Value = &hujson.Object{}
		}
		object, isObject := servers.Value.(*hujson.Object)
		switch {
		case !isObject:
			return api.Errorf(api.CodeInvalidParams, "%s: %s is not an object; mend it first", path, serversKey)
		case indexOfMember(object, name) >= 0:
			return api.Errorf(api.CodeInvalidParams, "%s already has an MCP server %q; remove that first, with luc mcp remove", path, name)
		case !wrapped && !slices.ContainsFunc(object.Members, isServer):
			return doc.appendMember(servers, serversKey, map[string]api.Server{name: s})
		}
		return doc.appendMember(servers, name, s)
	})
}

// Remove takes a server out of a file like .mcp.json, and changes nothing else.
func Remove(files *disk.Files, path, name string) error {
	return editFile(files, path, func(doc *document) error {
		servers, _ := doc.servers()
		object, isObject := servers.Value.(*hujson.Object)
		if !isObject || indexOfMember(object, name) < 0 {
			return api.Errorf(api.CodeNotFound, "%s has no MCP server %q; luc mcp list says where each one is defined", path, name)
		}
		for i := indexOfMember(object, name); i >= 0; i = indexOfMember(object, name) {
			removeMember(object, i)
		}
		return nil
	})
}

// editFile lets change edit a file that holds a JSON object, and keeps the file's encoding.
// A missing or empty file counts as an empty object.
func editFile(files *disk.Files, path string, change func(*document) error) error {
	resolved, err := disk.Resolve("/", "", path)
	if err != nil {
		return err
	}
	if filepath.Ext(resolved) != filepath.Ext(path) {
		return api.Errorf(api.CodeInvalidParams, "%s is a link to %s, which is another kind of file", path, resolved)
	}
	if confine.IsPlaceholder(resolved) {
		return api.Errorf(api.CodeInvalidParams,
			"%s cannot be made while a sandboxed command runs in that folder; wait for it, or end it with luc tasks stop", path)
	}
	umask := fs.FileMode(0o077)
	if filepath.Base(path) == ".mcp.json" {
		umask = disk.DefaultUmask
	}
	return files.UpdateUnder(umask, resolved, func(current []byte) ([]byte, error) {
		format := text.Detect(current)
		source := format.Decode(current)
		if len(bytes.TrimSpace(source)) == 0 {
			source = []byte("{}\n")
		}
		if _, err := configfile.Parse(path, source); err != nil {
			return nil, api.Errorf(api.CodeInvalidParams, "%v; mend it first", err)
		}
		root, err := hujson.Parse(source)
		if err != nil || !root.IsStandard() || root.Value.Kind() != '{' {
			return nil, api.Errorf(api.CodeInvalidParams, "%s is not a JSON object; mend it first", path)
		}
		doc := &document{source: string(source), root: root}
		if err := change(doc); err != nil {
			return nil, err
		}
		return format.Encode(doc.root.Pack()), nil
	})
}

// document is a JSON object that remembers its white space and the spelling of its values.
type document struct {
	source string
	root   hujson.Value
}

// servers returns the value under the key mcpServers. In a file without that key, the
// whole object holds the servers, and wrapped is false.
func (d *document) servers() (servers *hujson.Value, wrapped bool) {
	members := d.root.Value.(*hujson.Object).Members
	for i := range slices.Backward(members) { // Of repeated keys, the last counts.
		if strings.EqualFold(nameOf(members[i]), serversKey) {
			return &members[i].Value, true
		}
	}
	return &d.root, false
}

// appendMember adds a last member to an object, indented like the object's other members.
func (d *document) appendMember(to *hujson.Value, name string, value any) error {
	object := to.Value.(*hujson.Object)
	outer := d.indentAt(to.StartOffset)
	step := "  "
	if len(object.Members) > 0 {
		inner := d.indentAt(object.Members[0].Name.StartOffset)
		step = cmp.Or(strings.TrimPrefix(inner, outer), step)
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(outer, step)
	if err := encoder.Encode(map[string]any{name: value}); err != nil {
		return err
	}
	encoded := buffer.Bytes()
	if strings.Contains(d.source, "\r\n") {
		encoded = bytes.ReplaceAll(encoded, []byte("\n"), []byte("\r\n"))
	}
	parsed, err := hujson.Parse(encoded)
	if err != nil {
		return err
	}
	added := parsed.Value.(*hujson.Object)
	if len(object.Members) == 0 {
		object.AfterExtra = added.AfterExtra // The closing brace gets a line of its own.
	}
	object.Members = append(object.Members, added.Members...)
	return nil
}

// indentAt returns the indentation of the line that holds an offset of the source.
func (d *document) indentAt(offset int) string {
	line := d.source[strings.LastIndexByte(d.source[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// removeMember takes a member out of an object, along with the white space that set it apart.
func removeMember(object *hujson.Object, i int) {
	removed := object.Members[i]
	object.Members = slices.Delete(object.Members, i, i+1)
	switch {
	case len(object.Members) == 0:
		object.AfterExtra = nil
	case i == 0:
		object.Members[0].Name.BeforeExtra = removed.Name.BeforeExtra
	default: // hujson would write a trailing comma after a last value that kept white space of its own.
		object.Members[i-1].Value.AfterExtra = removed.Value.AfterExtra
	}
}

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

func indexOfMember(object *hujson.Object, name string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return nameOf(m) == name })
}

func isServer(member hujson.ObjectMember) bool {
	return member.Value.Find("/command") != nil || member.Value.Find("/url") != nil
}
