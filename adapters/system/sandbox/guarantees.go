package sandbox

import "github.com/luc-harness/luc/adapters/system/sandbox/confine"

// guarantees says what a level does and does not stop, at that ABI of Landlock.
func guarantees(level string, landlockABI int) (enforced, notEnforced []string) {
	yes := func(sentences ...string) { enforced = append(enforced, sentences...) }
	no := func(sentences ...string) { notEnforced = append(notEnforced, sentences...) }
	const (
		writes     = "Commands write only to the workspace, added folders, a private temporary folder and luc's caches."
		hidden     = "Credential files and luc's state cannot be read."
		protected  = "Protected paths cannot be changed, removed, renamed or created."
		noNetwork  = "There is no network, not even a loopback. So there is no proxy, and sandbox.allowed_hosts has no effect."
		proxy      = "Other hosts are reached only through luc's proxy, if sandbox.allowed_hosts, a rule or you allow them."
		anyData    = "A command can send anything that it can read to a host that is allowed."
		privileges = "Commands gain no privileges and cannot mount, use disk devices or reach the kernel's key store, even as root."
	)
	switch level {
	case Namespaces:
		yes(writes, hidden, protected, privileges,
			"One session's commands share a loopback of their own.", proxy,
			"Processes outside cannot be seen, signalled or inspected.")
		no(anyData)
		if landlockABI >= confine.ABISockets {
			yes("Unix sockets outside cannot be reached.")
			no("A socket in a writable folder can be reached if it was made after the command started, " +
				"from another network namespace or by a relative path.")
		} else {
			yes("Abstract unix sockets, and those that listen outside when a command starts, cannot be reached.")
			no("A socket can be reached if it was made after the command started, from another network namespace or by a relative path; " +
				"Landlock ABI 9 closes this.")
		}
		if landlockABI < confine.ABIRename {
			no("Named pipes outside can be written to.")
		}
		no("A protected or hidden file that is replaced from outside, or a hidden one that appears, is open to commands that already run.")
	case Landlock:
		yes(writes, noNetwork, privileges, "Unix sockets outside cannot be reached.",
			"Credential files and luc's state cannot be read, unless they lie in a writable folder.",
			"The memory and environment of processes outside cannot be read.")
		no("Protected paths such as .git/hooks, .git/config and .luc can be changed, and hidden files in a writable folder read.",
			"The mode, times and attributes of the user's files can be changed anywhere.",
			"The names of hidden files and the command lines of processes outside can be seen.",
			"Shared memory and message queues outside can be used, and the limits and priority of processes outside changed.")
		if landlockABI >= confine.ABISignals {
			yes("Processes outside, those of earlier commands too, cannot be signalled.")
		} else {
			no("Processes outside can be signalled.")
		}
	case SandboxExec:
		yes(writes, hidden, protected, proxy,
			"Of this machine's loopback, only the ports in sandbox.allowed_hosts are reached without the proxy.",
			"Unix sockets outside the writable folders cannot be reached.",
			"Processes outside, those of earlier commands too, cannot be signalled or inspected.")
		no("This level has never been run, so all that is said of it is what its profile is meant to do.",
			anyData, "Sockets in a writable folder can be reached.",
			"A command's server listens on this machine's own ports, and no rule is asked about a listed port of the loopback.",
			"With sandbox.allow_trustd, a command can have the system fetch a URL that it puts in a certificate.")
	default:
		return nil, nil
	}
	no("All other files that the user can read, and the command's environment, can be read.",
		"A command can write what you later run outside, such as a Makefile, a script that a hook calls or a nested repository's config.",
		"A hard link or a second mount that already exists is not covered by its original's protection.",
		"CPU, memory and disk use are not limited.")
	return enforced, notEnforced
}
