package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

const (
	// maxLine is far above what either program writes for a message with its images.
	maxLine = 64 << 20
	// maxDepth keeps the parser, which recurses, within its stack.
	maxDepth = 500
)

// ErrStop, from a visitor, ends a reading early and is no failure.
var ErrStop = errors.New("stop reading")

// File is a file with a JSON object on each line. It is compressed if its name ends in .zst.
type File struct {
	Path string
	// Limit, if set, is how many bytes count, after decompression.
	Limit int64
	// Start is how a line usually starts. By it a whole record is found behind one that a crash cut short.
	Start string
}

// Line is a line that is not blank.
type Line struct {
	Number int
	// Object does not exist if the line is damaged.
	Object gjson.Result
	// Remains is the start of a damaged line.
	Remains string
}

// Each visits the lines, and returns a sentence about those that are damaged, if any are.
// A line that wanted refuses is neither checked nor visited. wanted may be nil.
func (f File) Each(ctx context.Context, wanted func(number int, text []byte) bool, visit func(Line) error) (damage []string, err error) {
	source, closeSource, err := f.open()
	if err != nil {
		return nil, err
	}
	defer closeSource()

	reader := bufio.NewReaderSize(source, 64<<10)
	var damaged damagedLines
	var buffer []byte
	for number, more := 1, true; more; number++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		buffer, err = readLine(reader, buffer[:0])
		more = err == nil
		cutShort := !more && !errors.Is(err, io.EOF)
		if cutShort && !f.compressed() { // of a compressed file, what comes before a fault is sound
			return nil, err
		}
		text := bytes.TrimSpace(bytes.TrimPrefix(buffer, []byte("\ufeff")))
		if len(text) == 0 && !cutShort || wanted != nil && !wanted(number, text) {
			continue
		}
		line, sound := f.parse(number, text)
		if !sound {
			damaged.add(number)
		}
		err = visit(line)
		if errors.Is(err, ErrStop) {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return damaged.describe(f.Path), nil
}

func (f File) compressed() bool { return strings.HasSuffix(f.Path, ".zst") }

func (f File) open() (source io.Reader, closeSource func(), err error) {
	resolved, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		return nil, nil, err
	}
	file, _, err := disk.Open(resolved)
	if err != nil {
		return nil, nil, err
	}
	source = file
	closeSource = func() { _ = file.Close() } // it was only read
	if f.compressed() {
		// With no concurrency the decoder starts no goroutine, and so needs no closing.
		source, err = zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			closeSource()
			return nil, nil, err
		}
	}
	if f.Limit > 0 {
		source = io.LimitReader(source, f.Limit)
	}
	return source, closeSource, nil
}

// readLine appends a line to a buffer, or as much of it as shows that it is too long.
// bufio.Scanner cannot go on after such a line.
func readLine(reader *bufio.Reader, buffer []byte) ([]byte, error) {
	for {
		part, err := reader.ReadSlice('\n')
		if len(buffer) <= maxLine {
			buffer = append(buffer, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return buffer, err
		}
	}
}

func (f File) parse(number int, text []byte) (line Line, sound bool) {
	const remainsKept = 200
	line.Number = number
	if isObject(text) {
		line.Object = gjson.ParseBytes(text)
		return line, true
	}
	line.Remains = string(text[:min(len(text), remainsKept)])
	start := bytes.LastIndex(text, []byte(f.Start))
	if start > 0 && isObject(text[start:]) {
		line.Object = gjson.ParseBytes(text[start:])
	}
	return line, false
}

func isObject(text []byte) bool {
	if len(text) > maxLine || !bytes.HasPrefix(text, []byte("{")) {
		return false
	}
	mayBeDeep := bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxDepth // counting is far quicker
	if mayBeDeep && api.DeeperThan(text, maxDepth) {
		return false
	}
	return gjson.ValidBytes(text)
}

// damagedLines counts lines, and keeps the numbers of the first few.
type damagedLines struct {
	first []string
	count int
}

func (d *damagedLines) add(number int) {
	const named = 5
	d.count++
	if d.count <= named {
		d.first = append(d.first, strconv.Itoa(number))
	}
}

func (d *damagedLines) describe(path string) []string {
	numbers := strings.Join(d.first, ", ")
	if d.count > len(d.first) {
		numbers += fmt.Sprintf(" and %d more", d.count-len(d.first))
	}
	switch d.count {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("line %s of %s: it is damaged, unfinished or over 64 MiB", numbers, path)}
	}
	return []string{fmt.Sprintf("lines %s of %s: they are damaged, unfinished or over 64 MiB", numbers, path)}
}
