package scripted

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"net/http"
	"slices"
	"strings"
)

// StartBedrock serves upstream as Amazon Bedrock's InvokeModelWithResponseStream.
func StartBedrock(upstream *Server) (*Cloud, error) {
	return startCloud(upstream, func(c *Cloud) (http.Handler, error) {
		c.env = []string{
			"CLAUDE_CODE_USE_BEDROCK=1", "ANTHROPIC_BEDROCK_BASE_URL=" + c.URL, "AWS_REGION=" + awsRegion,
			"AWS_ACCESS_KEY_ID=" + awsKeyID, "AWS_SECRET_ACCESS_KEY=" + awsSecret, "AWS_SESSION_TOKEN=" + awsSession,
		}
		mux := http.NewServeMux()
		mux.HandleFunc("POST /model/{id}/invoke-with-response-stream", c.invoke)
		return mux, nil
	})
}

func (c *Cloud) invoke(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		bedrockError(w, http.StatusBadRequest, err.Error())
		return
	}
	if r.Header.Get("Authorization") != "Bearer "+Key && !c.addsCredentials.Load() {
		if err := checkSignature(r, body); err != nil {
			bedrockError(w, http.StatusForbidden, err.Error())
			return
		}
	}
	if err := checkBedrockBody(body); err != nil {
		bedrockError(w, http.StatusBadRequest, err.Error())
		return
	}
	resp, err := c.forward(w, r, `"model":`+quote(r.PathValue("id"))+`,"stream":true`, body)
	if err != nil {
		bedrockError(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		_, message := upstreamError(resp.Body)
		bedrockError(w, resp.StatusCode, message)
		return
	}
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	if toAWSEventStream(flushWriter{w}, resp.Body) != nil {
		panic(http.ErrAbortHandler) // The client must see the connection break too.
	}
}

func checkBedrockBody(body []byte) error {
	fields, err := checkHostedBody(body, "bedrock-2023-05-31")
	if err != nil {
		return err
	}
	var req anthropicRequest
	if err := json.Unmarshal(body, &req); err != nil {
		return err
	}
	if fields["tools"] != nil {
		return nil
	}
	for _, m := range req.Messages {
		for _, block := range m.Content {
			if block.Type == "tool_use" || block.Type == "tool_result" {
				return errors.New("tools must be defined when tool_use and tool_result blocks are used")
			}
		}
	}
	return nil
}

func bedrockError(w http.ResponseWriter, status int, message string) {
	name := map[int]string{
		400: "ValidationException", 403: "AccessDeniedException", 404: "ResourceNotFoundException", 408: "ModelTimeoutException",
		424: "ModelErrorException", 429: "ThrottlingException", 503: "ServiceUnavailableException", 529: "ServiceUnavailableException",
	}[status]
	w.Header().Set("X-Amzn-ErrorType", cmp.Or(name, "InternalServerException"))
	answerJSON(w, status, `{"message":`+quote(message)+`}`)
}

// toAWSEventStream turns server-sent events into the frames of an AWS event stream.
func toAWSEventStream(w io.Writer, events io.Reader) error {
	lines := bufio.NewReader(events)
	var batch []byte
	for {
		line, readErr := lines.ReadString('\n')
		if data, ok := strings.CutPrefix(line, "data:"); ok {
			batch = append(batch, bedrockEvent(strings.TrimSpace(data))...)
		}
		if lines.Buffered() == 0 || len(batch) >= batchSize {
			if _, err := w.Write(batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

func bedrockEvent(data string) []byte {
	kind, message := upstreamError(strings.NewReader(data))
	if kind == "" {
		// The vendor pads each chunk, in the field p.
		return awsFrame(`{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(data))+`","p":"abcdefgh"}`,
			":event-type", "chunk", ":content-type", "application/json", ":message-type", "event")
	}
	name := map[string]string{
		"invalid_request_error": "validationException",
		"rate_limit_error":      "throttlingException",
		"overloaded_error":      "serviceUnavailableException",
	}[kind]
	return awsFrame(`{"message":`+quote(message)+`}`,
		":exception-type", cmp.Or(name, "internalServerException"), ":content-type", "application/json", ":message-type", "exception")
}

// awsFrame encodes one frame of an event stream. headers holds names and values in turn.
func awsFrame(payload string, headers ...string) []byte {
	const stringType = 7
	const overhead = 16 // Two lengths and two checksums.
	var head []byte
	for header := range slices.Chunk(headers, 2) {
		name, value := header[0], header[1]
		head = append(head, byte(len(name)))
		head = append(head, name...)
		head = append(head, stringType)
		head = binary.BigEndian.AppendUint16(head, uint16(len(value)))
		head = append(head, value...)
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(overhead+len(head)+len(payload)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(head)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(frame, head...)
	frame = append(frame, payload...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}
