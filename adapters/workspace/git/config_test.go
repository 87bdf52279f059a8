package git

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// list prints settings as git config --list -z does.
func list(settings []setting) string {
	var out strings.Builder
	for _, s := range settings {
		out.WriteString(s.key())
		if !s.valueless {
			out.WriteString("\n" + s.value)
		}
		out.WriteByte(0)
	}
	return out.String()
}

func randomConfig(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	text := pick("", "", "\uFEFF")
	for range 1 + r.IntN(4) {
		text += pick("", "[Core]", "[a.B]", `[a "B.c"]`, "[a\t\"q\\\"\\\\\\z\"]", `[a ""]`, `[a.b "C"]`, `[ "x"]`, "[.]", "; c \\") + pick("", " ", "\n", "\r\n")
		text += pick("key", "Key-2", "\tk")
		if r.IntN(5) > 0 {
			text += pick("=", " = ", "\t=")
			for range r.IntN(5) {
				text += pick("v", "É", " ", "\t", "\r", `""`, `" q;# "`, `\n`, `\t`, `\b`, `\"`, `\\`, "\\\n", "\\\r\n", "#c", ";c", "=", "[s]")
			}
		}
		text += pick("\n", "\r\n", "\n\n", "\n", "")
	}
	if r.IntN(3) == 0 {
		at := r.IntN(len(text) + 1)
		text = text[:at] + pick(`"`, `\`, "[", "]", "\n", " ", "\r", "1", "_", "\v", "\f") + text[at:]
	}
	return text
}

func TestParserAgreesWithGit(t *testing.T) {
	s, r := newScratch(t), rand.New(rand.NewPCG(1, 2))
	// Older versions of git turn each blank within a value into a space.
	blanks := strings.NewReplacer("\t", " ", "\r", " ")
	const runs = 500
	valid := 0
	for range runs {
		text := randomConfig(r)
		s.put("config", text)
		want, gitErr := s.command("git", "config", "--file", "config", "--list", "-z").Output()
		settings, err := parseConfig(text)
		if (err == nil) != (gitErr == nil) || err == nil && blanks.Replace(list(settings)) != blanks.Replace(string(want)) {
			t.Errorf("%q:\n got %q, %v\nwant %q, %v", text, list(settings), err, want, gitErr)
		}
		if err == nil {
			valid++
		}
	}
	if valid < runs/2 || valid == runs {
		t.Errorf("%d of %d files were valid; want most, but not all", valid, runs)
	}
}

// FuzzParseConfig checks that what was read survives being written and read again.
func FuzzParseConfig(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(randomConfig(r))
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	f.Fuzz(func(t *testing.T, text string) {
		settings, _ := parseConfig(text)
		for _, s := range settings {
			written := s.name
			if s.hasSubsection {
				written = "[" + s.section + ` "` + escape(s.subsection) + `"]` + written
			} else if s.section != "" {
				written = "[" + s.section + "]" + written
			}
			if !s.valueless {
				written += `="` + escape(s.value) + `"`
			}
			if again, err := parseConfig(written); err != nil || len(again) != 1 || again[0] != s {
				t.Errorf("%+v became %+v, %v", s, again, err)
			}
			if line := showName(s.subsection) + showCommand(s.value, false); strings.ContainsAny(line, "\n\r\x1b") {
				t.Errorf("%q is not one plain line", line)
			}
		}
	})
}
