package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
)

// MaxBatch is the most requests that one batch may hold.
const MaxBatch = 1024

// Request is one JSON-RPC 2.0 request.
type Request struct {
	// ID is as the client wrote it, and nil in a notification.
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	// Err is set if the request is invalid. It is then answered even without ID.
	Err error
}

// Parse splits a message into its requests. A message that is wrong as a whole
// gives one invalid request.
func Parse(message []byte, maxDepth int) (requests []Request, batch bool) {
	if api.DeeperThan(message, maxDepth) {
		tooDeep := api.Errorf(api.CodeOverLimit, "the message nests deeper than the limit of %d; flatten it, or raise limits.json_depth",
			maxDepth)
		return []Request{{Err: tooDeep}}, false
	}
	if !bytes.HasPrefix(bytes.TrimSpace(message), []byte("[")) {
		return []Request{parseOne(message)}, false
	}
	var items [MaxBatch + 1]json.RawMessage // decoding drops what does not fit
	switch err := json.Unmarshal(message, &items); {
	case err != nil:
		return []Request{{Err: notJSON(err)}}, false
	case items[0] == nil:
		return []Request{{Err: invalid("a batch must hold at least one request")}}, false
	case items[MaxBatch] != nil:
		return []Request{{Err: api.Errorf(api.CodeOverLimit, "a batch may hold at most %d requests; split it", MaxBatch)}}, false
	}
	for i := 0; items[i] != nil; i++ {
		requests = append(requests, parseOne(items[i]))
	}
	return requests, true
}

func parseOne(message []byte) Request {
	var members map[string]json.RawMessage // unlike a struct, case-sensitive
	if err := json.Unmarshal(message, &members); err != nil {
		if _, ok := errors.AsType[*json.SyntaxError](err); ok {
			return Request{Err: notJSON(err)}
		}
		return Request{Err: invalid("a request must be an object")}
	}
	req := Request{ID: members["id"], Params: members["params"]}
	var version string
	switch {
	case req.ID != nil && (!startsWith(req.ID, `"-0123456789n`) || !utf8.Valid(req.ID)):
		req.ID = nil
		req.Err = invalid(`"id" must be a string, a number or null`)
	case json.Unmarshal(members["jsonrpc"], &version) != nil || version != "2.0":
		req.Err = invalid(`it needs the member "jsonrpc":"2.0"`)
	case !startsWith(members["method"], `"`) || json.Unmarshal(members["method"], &req.Method) != nil:
		req.Err = invalid(`"method" must be a string`)
	case req.Params != nil && !startsWith(req.Params, "{[n"):
		req.Err = invalid(`"params" must be an object or an array`)
	}
	return req
}

func startsWith(value []byte, chars string) bool {
	return len(value) > 0 && bytes.ContainsAny(value[:1], chars)
}

func notJSON(cause error) error {
	return api.Errorf(api.CodeParse, "the message is not JSON: %v", cause)
}

func invalid(why string) error {
	return api.Errorf(api.CodeInvalidRequest, "invalid request: %s", why)
}

// Result returns the response that carries an encoded result.
func Result(id, result json.RawMessage) []byte {
	return response(id, `,"result":`, result)
}

// Failure returns the response that carries err. A nil id is sent as null.
func Failure(id json.RawMessage, err error) []byte {
	encoded, _ := api.Encode(api.Error{Code: api.CodeOf(err), Message: err.Error()}) // a number and a string always encode
	return response(id, `,"error":`, encoded)
}

func response(id json.RawMessage, member string, value []byte) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	return join([]byte(`{"jsonrpc":"2.0","id":`), api.EscapeSeparators(id), []byte(member), value, []byte("}"))
}

// Batch returns responses as one message.
func Batch(responses [][]byte) []byte {
	return join([]byte("["), bytes.Join(responses, []byte(",")), []byte("]"))
}

// join leaves room for the newline that framing adds.
func join(parts ...[]byte) []byte {
	size := 1
	for _, part := range parts {
		size += len(part)
	}
	joined := make([]byte, 0, size)
	for _, part := range parts {
		joined = append(joined, part...)
	}
	return joined
}

const noticeStart, noticeMiddle = `{"jsonrpc":"2.0","method":"`, `","params":`

// Notice returns a notification with encoded parameters.
func Notice(method string, params []byte) []byte {
	return join([]byte(noticeStart), []byte(method), []byte(noticeMiddle), params, []byte("}"))
}

// ParseNotice undoes Notice without reading the parameters.
func ParseNotice(message []byte) (method string, params []byte, ok bool) {
	rest, ok := bytes.CutPrefix(message, []byte(noticeStart))
	if !ok {
		return "", nil, false
	}
	name, rest, ok := bytes.Cut(rest, []byte(noticeMiddle))
	return string(name), bytes.TrimSuffix(rest, []byte("}")), ok
}
