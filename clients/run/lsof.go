package run

import (
	"slices"
	"strconv"
	"strings"
)

// openFile is one record of `lsof -F pfatdn`.
type openFile struct {
	pid                            int
	fd, access, kind, device, name string
}

// parseLsof returns every process that lsof on macOS has listed, and says which of them
// hold the other end of the pipe that the process self has open as fd.
func parseLsof(listing string, self, fd int) map[int]process {
	processes := map[int]process{}
	var files []openFile
	pid := 0
	for line := range strings.Lines(listing) {
		field := line[0]
		value := strings.TrimSuffix(line[1:], "\n")
		switch {
		case field == 'p':
			pid, _ = strconv.Atoi(value)
			processes[pid] = process{}
		case field == 'f':
			files = append(files, openFile{pid: pid, fd: value})
		case len(files) > 0:
			files[len(files)-1].set(field, value)
		}
	}
	own := slices.IndexFunc(files, func(f openFile) bool { return f.pid == self && f.fd == strconv.Itoa(fd) })
	if own < 0 {
		return processes
	}
	for _, file := range files {
		if file.writesTo(files[own]) {
			printsToPipe := processes[file.pid].printsToPipe || file.fd == "1" || file.fd == "2"
			processes[file.pid] = process{holdsPipe: true, printsToPipe: printsToPipe}
		}
	}
	return processes
}

func (f *openFile) set(field byte, value string) {
	switch field {
	case 'a':
		f.access = value
	case 't':
		f.kind = value
	case 'd':
		f.device = value
	case 'n':
		f.name = value
	}
}

// writesTo reports whether f is the other end of reader. An end of a pipe or of a
// socket is named by an arrow and the address of the other end.
func (f openFile) writesTo(reader openFile) bool {
	if reader.kind == "FIFO" {
		return f.kind == "FIFO" && f.name == reader.name && (f.access == "w" || f.access == "u")
	}
	return f.device != "" && reader.name == "->"+f.device
}
