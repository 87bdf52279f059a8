package strain

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// callsAtOnce is how many calls a turn runs together.
const callsAtOnce = 16

func toolTrials() []Trial {
	return []Trial{
		{Name: "sixteen Edits that miss on 13 MB", Quick: true, load: edits(13_000_000, "absent words", api.ToolError)},
		{Name: "sixteen Edits of 16 MiB", load: edits(16*mib-100, "the one line", api.ToolOK)},
		{Name: "Edits of 16 million lines", load: manyLines},
		{Name: "a Write of 15 MiB", load: largeWrite},
		{Name: "files of 2 GiB", Quick: true, load: hugeFiles},
		{Name: "long lines", load: longLines},
		{Name: "output of commands", load: largeOutput},
		{Name: "sixteen Reads of the largest image", load: readImages},
		{Name: "attachments", load: attachImages},
		{Name: "web pages", load: webPages},
		{Name: "subagents", load: subagents},
	}
}

func fileName(i int) string { return fmt.Sprint("file", i) }

func read(path string) scripted.Call { return scripted.Tool("Read", map[string]any{"file_path": path}) }

func edit(path, old string) scripted.Call {
	return scripted.Tool("Edit", map[string]any{"file_path": path, "old_string": old, "new_string": "changed"})
}

func (s *trialEnv) writeFiles(content string) error {
	for i := range callsAtOnce {
		if err := s.writeFile(fileName(i), content); err != nil {
			return err
		}
	}
	return nil
}

func edits(size int, old string, status api.ToolStatus) func(*trialEnv) error {
	return func(s *trialEnv) error {
		if err := s.writeFiles(text(size) + "the one line\n"); err != nil {
			return err
		}
		return s.expect(status, "", repeat(callsAtOnce, func(i int) scripted.Call { return edit(fileName(i), old) })...)
	}
}

func manyLines(s *trialEnv) error {
	replaceAll := func(i int) scripted.Call {
		return scripted.Tool("Edit", map[string]any{"file_path": fileName(i), "old_string": "a", "new_string": "b", "replace_all": true})
	}
	return errors.Join(
		s.writeFiles(strings.Repeat("\n", 16*mib-100)),
		s.expect(api.ToolError, "", repeat(4, func(i int) scripted.Call { return edit(fileName(i), "absent\nwords") })...),
		s.writeFiles(strings.Repeat("a\n", 8*mib-100)),
		s.expect(api.ToolOK, "", repeat(4, replaceAll)...),
	)
}

func largeWrite(s *trialEnv) error {
	// It takes 15 MiB as JSON.
	return s.expect(api.ToolOK, "", scripted.Tool("Write", map[string]any{"file_path": "new", "content": text(14 * mib)}))
}

func hugeFiles(s *trialEnv) error {
	return errors.Join(
		s.writeHugeFile("huge", text(mib)),
		s.writeHugeFile("huge.png", "\x89PNG\r\n\x1a\n"),
		s.expect(api.ToolError, "16 MiB", edit("huge", "some"), scripted.Tool("Write", map[string]any{"file_path": "huge", "content": "x"})),
		s.expect(api.ToolOK, "ordinary", read("huge")),
		s.expect(api.ToolError, "64 MiB", read("huge.png")),
	)
}

func longLines(s *trialEnv) error {
	grepEach := func(multiline bool) []scripted.Call {
		return repeat(callsAtOnce, func(int) scripted.Call {
			return scripted.Tool("Grep", map[string]any{"pattern": "needle", "output_mode": "content", "multiline": multiline})
		})
	}
	return errors.Join(
		s.writeFiles("needle"+strings.Repeat("x", 16*mib-100)+"\n"),
		s.expect(api.ToolOK, "needle", grepEach(false)...),
		s.expect(api.ToolOK, "needle", grepEach(true)...),
		s.writeFile("long", strings.Repeat("x", 400*mib)),
		s.expect(api.ToolOK, "long", scripted.Tool("Grep", map[string]any{"pattern": "needle", "path": "long"})),
		s.expect(api.ToolOK, "xxx", repeat(4, func(int) scripted.Call { return read("long") })...),
	)
}

func largeOutput(s *trialEnv) error {
	flood := func(mebibytes int) scripted.Call {
		return bash(fmt.Sprintf("yes some words | head -c %d", mebibytes*mib))
	}
	return errors.Join(
		s.expect(api.ToolOK, "some words", repeat(callsAtOnce, func(int) scripted.Call { return flood(63) })...),
		s.expect(api.ToolOK, "some words", flood(2048)),
	)
}

// blankPNG encodes an empty picture, which is small until it is decoded.
func blankPNG(picture image.Image) []byte {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture) // A buffer does not fail.
	return out.Bytes()
}

func largestImage() []byte { return blankPNG(image.NewNRGBA(image.Rect(0, 0, 7200, 7200))) }

func oversizedImage() []byte { return blankPNG(image.NewGray(image.Rect(0, 0, 20_000, 20_000))) }

func readImages(s *trialEnv) error {
	return errors.Join(
		s.writeFiles(string(largestImage())),
		s.expect(api.ToolOK, "", repeat(callsAtOnce, func(i int) scripted.Call { return read(fileName(i)) })...),
		s.writeFile("deep.png", string(blankPNG(image.NewNRGBA64(image.Rect(0, 0, 5000, 5000))))),
		s.expect(api.ToolOK, "", read("deep.png"), read("deep.png"), read("deep.png")),
		s.writeFile("oversized.png", string(oversizedImage())),
		s.expect(api.ToolError, "pixels", read("oversized.png")),
	)
}

func attachImages(s *trialEnv) error {
	attach := func(data []byte, count int) error {
		return s.turn(api.StartParams{Prompt: "look", Attachments: slices.Repeat([]api.Attachment{{Data: data}}, count)})
	}
	largest := largestImage()
	return errors.Join(
		attach(largest, 20),
		atOnce(6, func() error { return attach(largest, 1) }),
		expectRefusal(attach(oversizedImage(), 1), "pixels"),
		expectRefusal(attach(blankPNG(image.NewGray(image.Rect(0, 0, 1, 1))), 100_000), "20"),
	)
}

func webPages(s *trialEnv) error {
	// /tags stays just under the number of tags at which luc treats a page as plain text.
	pages := map[string]string{
		"/tags": strings.Repeat("<p>"+strings.Repeat("words ", 22)+"</p>", 74_000),
		"/bomb": strings.Repeat("x", 500*mib),
	}
	for path, page := range pages {
		var out bytes.Buffer
		compressor, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed) // The level is valid, and a buffer does not fail.
		_, _ = compressor.Write([]byte(page))
		_ = compressor.Close()
		pages[path] = out.String()
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write([]byte(pages[r.URL.Path]))
	}))
	defer server.Close()
	fetchEach := func(path string) []scripted.Call {
		return repeat(callsAtOnce, func(i int) scripted.Call {
			return scripted.Tool("WebFetch", map[string]any{"url": fmt.Sprint(server.URL, path, "?", i)})
		})
	}
	return errors.Join(s.expect(api.ToolOK, "words", fetchEach("/tags")...), s.expect(api.ToolError, "10 MiB", fetchEach("/bomb")...))
}

func subagents(s *trialEnv) error {
	agents := func(count int) []scripted.Call {
		return repeat(count, func(i int) scripted.Call {
			return scripted.Tool("Agent", map[string]any{"prompt": fmt.Sprint("task ", i)})
		})
	}
	if err := s.expect(api.ToolOK, "ok", agents(16)...); err != nil {
		return err
	}
	_, err := s.runCalls(agents(500)) // Each subagent waits for its turn, or is refused.
	return err
}
