package git

import "strings"

// namesProgram reports whether a setting can make git run a program of the
// repository's choice. The keys are those of git-config(1), git-archive(1),
// git-interpret-trailers(1), git-send-email(1) and git-lfs-config(5). A key counts
// with any subsection or none.
func namesProgram(s setting) bool {
	if s.section == "url" {
		return namesHelper(s.subsection) // what other URLs are rewritten to
	}
	if s.value == "" && !s.valueless {
		return false // this turns a program off
	}
	switch s.section {
	case "alias":
		// An option such as -c, quoted or not, can set any other key.
		return strings.IndexAny(strings.TrimLeft(s.value, spaces), `!-"'\`) == 0
	case "pager":
		return !isBoolean(s)
	}
	switch s.section + "." + s.name {
	case "core.alternaterefscommand", "core.askpass", "core.editor", "core.gitproxy", "core.pager", "core.sshcommand",
		"browser.cmd", "browser.path", "credential.helper", "diff.command", "diff.external", "diff.textconv",
		"difftool.cmd", "difftool.path", "filter.clean", "filter.process", "filter.smudge", "gc.recentobjectshook",
		"gpg.defaultkeycommand", "gpg.program", "guitool.cmd", "help.browser", "hook.command", "imap.tunnel",
		"instaweb.browser", "instaweb.httpd", "instaweb.modulepath", "interactive.difffilter",
		"lfs.clean", "lfs.path", "lfs.smudge", "man.cmd", "man.path", "man.viewer",
		"merge.driver", "mergetool.cmd", "mergetool.path", "remote.receivepack", "remote.uploadpack", "remote.vcs",
		"sendemail.cccmd", "sendemail.headercmd", "sendemail.sendmailcmd", "sendemail.tocmd", "sequence.editor",
		"tar.command", "trailer.cmd", "trailer.command", "uploadpack.packobjectshook", "web.browser":
		return true
	case "extensions.partialclone", "remote.partialclonefilter":
		return true // to read a missing object is to fetch it
	case "remote.promisor":
		return !isFalse(s)
	case "core.fsmonitor":
		return !isBoolean(s)
	case "core.hookspath":
		return s.value != "/dev/null"
	case "diff.submodule":
		return s.value == "diff" // runs git in any directory that history calls a submodule
	case "diff.guitool", "diff.tool", "merge.guitool", "merge.tool", "pull.octopus", "pull.twohead", "sendemail.smtpserver":
		return strings.Contains(s.value, "/")
	case "submodule.update":
		return strings.HasPrefix(s.value, "!")
	case "protocol.allow":
		return (!s.hasSubsection || s.subsection == "ext") && !strings.EqualFold(s.value, "never")
	case "branch.pushremote", "branch.remote", "remote.pushdefault", "remote.pushurl", "remote.url", "submodule.url":
		return namesHelper(s.value)
	}
	return false
}

// namesHelper reports whether a URL has the form helper::address, as ext::command does.
func namesHelper(url string) bool {
	_, rest := cutName(url, "+-.")
	return strings.HasPrefix(rest, "::")
}

func isBoolean(s setting) bool {
	switch strings.ToLower(s.value) {
	case "true", "yes", "on", "1":
		return true
	}
	return s.valueless || isFalse(s)
}

func isFalse(s setting) bool {
	switch strings.ToLower(s.value) {
	case "false", "no", "off", "0", "":
		return !s.valueless
	}
	return false
}
