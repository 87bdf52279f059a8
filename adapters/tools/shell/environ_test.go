package shell

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// hangs stands for an editor, pager or password dialog.
const hangs = "sleep 300;:"

func TestEnvironmentIsTheClients(t *testing.T) {
	f := setup(t, "MINE=a=b", "PWD=/", "OLDPWD=/", "FORCE_COLOR=1", "TERM=xterm", "GPG_TTY=/dev/pts/1", "TERMINAL=kept", "broken")
	f.want(t, `echo $MINE $PWD $TERM $NO_COLOR $TERMINAL "$OLDPWD$FORCE_COLOR$GPG_TTY"`, "a=b "+f.Dir+" dumb 1 kept \n")
}

func TestDaemonsEnvironmentStaysOut(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "daemon-key")
	f := newFixture(t)
	for _, f.Environ = range [][]string{f.Environ, nil} {
		if got := f.run(t, "/usr/bin/env"); strings.Contains(got, "daemon-key") || !strings.Contains(got, "PWD=") {
			t.Errorf("got %s", got)
		}
	}
}

func TestGitOpensNoEditorOrPager(t *testing.T) {
	f := setup(t, "EDITOR="+hangs, "VISUAL="+hangs, "GIT_EDITOR="+hangs, "PAGER="+hangs, "GIT_PAGER="+hangs)
	f.want(t, `set -e; git init -q -b main; git config user.name test; git config user.email test@example.com
		for key in core.editor sequence.editor core.pager; do git config $key '`+hangs+`'; done; git config color.ui always
		echo 1 >f; git add f; git commit -qm one; git branch side
		echo 2 >f; git commit -qam two; git checkout -q side; echo 3 >f; git commit -qam three`, "")
	for _, c := range [][2]string{
		{"git commit --allow-empty", "empty commit message"},
		{"git rebase main; git add f; git rebase --continue", "Successfully rebased"},
		{"git rebase -i HEAD~1", "Successfully rebased"},
		{"git -p log --format='%C(red)%s%Creset'; git var GIT_PAGER", "three\ntwo\none\ncat\n"},
	} {
		if got := f.run(t, c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
}

func TestGitAsksForNoPassword(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	f := setup(t, "GIT_ASKPASS=./ask", "SSH_ASKPASS=./ask", "GIT_TERMINAL_PROMPT=1")
	got := f.run(t, `printf '#!/bin/sh\necho dialog >&2\n' >ask; chmod +x ask; git -c core.askPass=./ask ls-remote `+server.URL)
	if !strings.Contains(got, "terminal prompts disabled") || strings.Contains(got, "dialog") {
		t.Errorf("got %q", got)
	}
}
