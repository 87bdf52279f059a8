// Package openrpc renders the declarations of package api for other languages
// and for people: as an OpenRPC document and as the reference in the docs.
package openrpc

import (
	"encoding/json"
	"reflect"
	"strconv"

	"github.com/luc-harness/luc/api"
)

type descriptor struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required,omitempty"`
	Schema      *schema `json:"schema"`
}

type method struct {
	Name           string       `json:"name"`
	Description    string       `json:"description"`
	ParamStructure string       `json:"paramStructure"`
	Params         []descriptor `json:"params"`
	Result         *descriptor  `json:"result,omitempty"`
}

type event struct {
	Type        string  `json:"type"`
	Description string  `json:"description"`
	Stored      bool    `json:"stored"`
	Data        *schema `json:"data"`
}

// Document returns the OpenRPC document. Messages from the daemon, for which
// OpenRPC has no place, are under x-notifications and x-events.
func Document() (json.RawMessage, error) {
	schemas := components{}
	var events []event
	for _, e := range api.EventDocs() {
		events = append(events, event{e.Payload.EventType(), e.Doc, e.Stored, schemas.schemaOf(reflect.TypeOf(e.Payload))})
	}
	errs := map[string]api.Error{}
	for _, e := range api.ErrorDocs() {
		errs[strconv.Itoa(int(e.Code))] = api.Error{Code: e.Code, Message: e.Doc}
	}
	return api.Encode(map[string]any{
		"openrpc":         "1.3.2",
		"info":            map[string]string{"title": "luc", "version": strconv.Itoa(api.Protocol)},
		"methods":         schemas.methods(api.Methods()),
		"x-notifications": schemas.methods(api.Notifications()),
		"x-events":        events,
		"components":      map[string]any{"schemas": schemas, "errors": errs},
	})
}

func (c components) methods(signatures []api.Signature) []method {
	var methods []method
	for _, s := range signatures {
		m := method{Name: s.Name, Description: s.Doc, ParamStructure: "by-name", Params: []descriptor{}}
		for _, f := range api.Fields(s.Params) {
			m.Params = append(m.Params, descriptor{f.Name, f.Doc, f.Required, c.schemaOf(f.Type)})
		}
		if s.Result != nil {
			m.Result = &descriptor{Name: "result", Schema: c.schemaOf(s.Result)}
		}
		methods = append(methods, m)
	}
	return methods
}
