// Package api declares luc's protocol: every method, notification, event and
// error, once. The server, the Go client, the OpenRPC document and the
// reference page all read these declarations.
//
// A field's `doc` tag is its description. A field whose `json` tag has neither
// omitempty nor omitzero is required.
package api

// Protocol is the version of the protocol that this package declares.
const Protocol = 1
