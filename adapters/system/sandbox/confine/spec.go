// Package confine is the part of the Linux sandbox that runs in a supervisor.
// It holds the mechanisms; package sandbox decides what to ask of them.
package confine

import (
	"fmt"
	"strings"
)

// Kind says what a Layer does to its path.
type Kind int

const (
	Write         Kind = iota + 1 // show Source, writable
	Read                          // show Source, read-only
	Devices                       // show harmless devices only
	MakeParent                    // make a folder that leads to a deeper layer, and pin it
	Pin                           // keep it from being renamed or removed
	Freeze                        // make it read-only and pin it
	FreezeIgnored                 // freeze a placeholder folder, and have git ignore it
	Hide                          // cover it with something that holds nothing
)

// Layer changes the view of one path and all below it. No symbolic link is
// followed on the way to Path or Source.
type Layer struct {
	Kind         Kind
	Path, Source string
}

// Spec is the confinement of one command.
type Spec struct {
	// Namespaces says that the supervisor runs in a session's namespaces (see PrepareNamespaces), and
	// that Layers are mounted in order over a read-only root. Otherwise Landlock
	// grants the Write and Read layers, and nothing else can be opened.
	Namespaces bool
	// Landlock is the ABI to use, or 0 for none.
	Landlock int
	Layers   []Layer
}

// The Landlock ABIs that brought what the sandbox relies on.
const (
	ABIRename   = 2
	ABITruncate = 3
	ABISignals  = 6
	ABISockets  = 9
)

const (
	headFormat  = "%t %d\n"
	layerFormat = "%d %q %q\n"
)

// Encode returns text without NUL bytes. Paths need not be UTF-8.
func (s Spec) Encode() string {
	text := fmt.Appendf(nil, headFormat, s.Namespaces, s.Landlock)
	for _, l := range s.Layers {
		text = fmt.Appendf(text, layerFormat, l.Kind, l.Path, l.Source)
	}
	return string(text)
}

// Decode reverses Encode.
func Decode(text string) (s Spec, err error) {
	head, rest, _ := strings.Cut(text, "\n")
	if _, err := fmt.Sscanf(head, headFormat, &s.Namespaces, &s.Landlock); err != nil {
		return s, fmt.Errorf("read the confinement: %w", err)
	}
	for line := range strings.Lines(rest) {
		var l Layer
		if _, err := fmt.Sscanf(line, layerFormat, &l.Kind, &l.Path, &l.Source); err != nil {
			return s, fmt.Errorf("read the confinement: %w", err)
		}
		s.Layers = append(s.Layers, l)
	}
	return s, nil
}

// DeviceNames lists the devices in /dev that a command may use.
func DeviceNames() []string { return []string{"null", "zero", "full", "random", "urandom", "tty"} }
