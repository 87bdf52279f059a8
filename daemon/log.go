package daemon

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/luc-harness/luc/rpc/wire"
)

const logMegabytes, oldLogs = 10, 2

func openLog(places wire.Places, o Options) (zerolog.Logger, io.Closer, error) {
	file := &lumberjack.Logger{Filename: places.Log(), MaxSize: logMegabytes, MaxBackups: oldLogs}
	var out io.Writer = file
	if o.Console != nil {
		out = zerolog.MultiLevelWriter(file, zerolog.SyncWriter(zerolog.ConsoleWriter{
			Out:        o.Console,
			NoColor:    true,
			TimeFormat: time.TimeOnly,
		}))
	}
	level := zerolog.InfoLevel
	if o.Debug {
		level = zerolog.DebugLevel
	}
	return zerolog.New(out).Level(level).With().Timestamp().Logger(), file, os.MkdirAll(filepath.Dir(places.Log()), 0o700)
}

// PrintLog writes the last lines of the log, or with 0 all of them. With follow
// it then writes new ones until ctx is done.
func PrintLog(ctx context.Context, w io.Writer, environ []string, lines int, follow bool) error {
	places, err := wire.Locate(getenv(wire.Variables(environ)))
	if err != nil {
		return err
	}
	for offset := int64(0); ; lines = 0 {
		var text []byte
		text, offset, err = readFrom(places.Log(), offset)
		if err != nil {
			return err
		}
		if _, err := w.Write(lastLines(text, lines)); err != nil || !follow {
			return err
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// readFrom starts over if the file is shorter than offset, as after a rotation.
func readFrom(path string, offset int64) (text []byte, end int64, err error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	end, err = f.Seek(0, io.SeekEnd)
	if err != nil || end < offset {
		offset = 0
	}
	text, err = io.ReadAll(io.NewSectionReader(f, offset, end-offset))
	return text, end, err
}

func lastLines(text []byte, n int) []byte {
	for extra := bytes.Count(text, []byte("\n")) - n; n > 0 && extra > 0; extra-- {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text
}
