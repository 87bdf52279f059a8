package lsp

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// object is JSON on its way to a server. What comes back has many shapes, and is read with gjson.
type object = map[string]any

// position is a place in a text. Both fields count from 0, and Character counts UTF-16 units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// location is a position in a file.
type location struct {
	path string
	position
}

func positionOf(v gjson.Result) position {
	return position{max(0, int(v.Get("line").Int())), max(0, int(v.Get("character").Int()))}
}

// locationOf reads a Location or a LocationLink.
func locationOf(v gjson.Result) location {
	if target := v.Get("targetUri"); target.Exists() {
		return location{pathOf(target.Str), positionOf(v.Get("targetSelectionRange.start"))}
	}
	return location{pathOf(v.Get("uri").Str), positionOf(v.Get("range.start"))}
}

func uriOf(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// pathOf returns the path of a file URI. A URI that names no file is returned as it is.
func pathOf(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" && filepath.IsAbs(u.Path) {
		return filepath.Clean(u.Path)
	}
	if filepath.IsAbs(uri) {
		return filepath.Clean(uri)
	}
	return uri
}

// documentParams returns the parameters of a request about a whole file.
func documentParams(path string) object { return object{"textDocument": object{"uri": uriOf(path)}} }

func (p location) params() object {
	params := documentParams(p.path)
	params["position"] = p.position
	return params
}

// These are the protocol's kinds of symbol that an outline treats specially.
const (
	kindMethod      = 6
	kindProperty    = 7
	kindConstructor = 9
	kindFunction    = 12
	kindVariable    = 13
	kindConstant    = 14
)

func kindName(kind int64) string {
	names := strings.Split("file,module,namespace,package,class,method,property,field,constructor,enum,interface,function,variable,"+
		"constant,string,number,boolean,array,object,key,null,enum member,struct,event,operator,type parameter", ",")
	if kind < 1 || kind > int64(len(names)) {
		return "symbol"
	}
	return names[kind-1]
}
