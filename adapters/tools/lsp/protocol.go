package lsp

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// object is JSON on its way to a server. What comes back has many shapes, and is read with gjson.
type object = map[string]any

// position counts from 0, and its Character in UTF-16 units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// place is a position in a file.
type place struct {
	path string
	position
}

func positionOf(v gjson.Result) position {
	return position{max(0, int(v.Get("line").Int())), max(0, int(v.Get("character").Int()))}
}

// placeOf reads a Location or a LocationLink.
func placeOf(v gjson.Result) place {
	if target := v.Get("targetUri"); target.Exists() {
		return place{pathOf(target.Str), positionOf(v.Get("targetSelectionRange.start"))}
	}
	return place{pathOf(v.Get("uri").Str), positionOf(v.Get("range.start"))}
}

func uriOf(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// pathOf returns a URI that names no file as it is.
func pathOf(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" && filepath.IsAbs(u.Path) {
		return filepath.Clean(u.Path)
	}
	if filepath.IsAbs(uri) {
		return filepath.Clean(uri)
	}
	return uri
}

func about(path string) object { return object{"textDocument": object{"uri": uriOf(path)}} }

func (p place) params() object {
	params := about(p.path)
	params["position"] = p.position
	return params
}

// The kinds of symbol that are told apart.
const kindMethod, kindConstructor, kindFunction, kindVariable, kindConstant, kindProperty = 6, 9, 12, 13, 14, 7

func kindName(kind int64) string {
	names := strings.Split("file,module,namespace,package,class,method,property,field,constructor,enum,interface,function,variable,"+
		"constant,string,number,boolean,array,object,key,null,enum member,struct,event,operator,type parameter", ",")
	if kind < 1 || kind > int64(len(names)) {
		return "symbol"
	}
	return names[kind-1]
}
