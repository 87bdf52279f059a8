package patch

import "testing"

func TestFromCommand(t *testing.T) {
	const body = "*** Begin Patch\n*** Add File: a\n+$x `y` \\n \\\\ \\\n+b\n*** End Patch\n"
	for _, c := range []struct{ command, text, dir string }{
		{"apply_patch <<'EOF'\n" + body + "EOF\n", body, ""},
		{"applypatch <<\"PATCH\"\n" + body + "PATCH", body, ""},
		{"apply_patch <<\\EOF\n" + body + "EOF", body, ""},
		{"cd 'a b'/c\\ d && apply_patch << 'EOF'\n" + body + "EOF", body, "a b/c d"},
		{"cd ~/src && apply_patch '" + body + "'", body, "~/src"},
		{"apply_patch 'it'\\''s'", "it's", ""},
		{`apply_patch "a \"b\" \n \$c"`, `a "b" \n $c`, ""},
		{"apply_patch <<EOF\n+\\$a \\n \\\"\nEOF", "+$a \\n \\\"\n", ""},
	} {
		text, dir, ok := FromCommand(c.command)
		if !ok || text != c.text || dir != c.dir {
			t.Errorf("%q: got %q in %q, %v", c.command, text, dir, ok)
		}
	}
	for _, command := range []string{
		"ls", "apply_patch", "echo apply_patch", "apply_patch a b", "apply_patch < file", "apply_patch 'a' > out", "apply_patch 'a' &",
		"apply_patch 'a'; ls", "apply_patch 'a' && ls", "cd a; apply_patch 'a'", "cd a || apply_patch 'a'", "cd $D && apply_patch 'a'",
		"cd - && apply_patch 'a'", "cd a* && apply_patch 'a'", "ls && cd a && apply_patch 'a'", "X=1 apply_patch 'a'", "! apply_patch 'a'",
		`apply_patch "$(cat a)"`, "apply_patch <<EOF\n+$HOME\nEOF", "apply_patch <<'EOF'\n" + body,
		"apply_patch <<'EOF'\n" + body + "EOF\nls",
	} {
		if _, _, ok := FromCommand(command); ok {
			t.Errorf("%q was taken for a patch", command)
		}
	}
}
