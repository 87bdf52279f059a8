package proc

import "testing"

const hostMounts = `1 0 8:1 / / rw - ext4 /dev/sda1 rw
2 1 8:2 / /home rw - ext4 /dev/sda2 rw
3 2 8:3 / /home/u/my\040data rw - ext4 /dev/sda3 rw
`

func TestViewsDifferOnlyWhereTheFilesDo(t *testing.T) {
	for _, test := range []struct{ name, theirs, dir, want string }{
		{"a copy", hostMounts, "/home/u", ""},
		{"a private /tmp", hostMounts + "4 1 8:1 /tmp/private /tmp rw - ext4 x rw\n", "/home/u", ""},
		{"work in a private /tmp", hostMounts + "4 1 8:1 /tmp/private /tmp rw - ext4 x rw\n", "/tmp/w", "/tmp/w"},
		{"a folder bound to itself", hostMounts + "4 2 8:2 /u/w /home/u/w rw - ext4 x rw\n", "/home/u", ""},
		{"a mount that is covered", hostMounts + "4 2 8:2 /u /home/u rw - ext4 x rw\n", "/home/u", "/home/u/my data"},
		{"one mount on another", hostMounts + "4 2 0:9 / /home rw - tmpfs x rw\n", "/home/u", "/home/u"},
		{"read-only", hostMounts + "4 2 8:2 /u/w /home/u/w ro,nosuid - ext4 x rw\n", "/home/u/w", "/home/u/w"},
		{"a container with the same workspace", "7 6 0:5 / / rw - overlay x rw\n8 7 8:2 /u/w /home/u/w rw - ext4 x rw\n", "/home/u/w", "/"},
		{"a chroot", "8 1 8:2 /u/w /home/u/w rw - ext4 x rw\n", "/home/u/w", "/"},
	} {
		view := MountView{ours: parseMounts(hostMounts), theirs: parseMounts(test.theirs)}
		if got := view.Difference(test.dir); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func FuzzMounts(f *testing.F) {
	f.Add(hostMounts)
	f.Fuzz(func(t *testing.T, text string) {
		view := MountView{ours: parseMounts(text), theirs: parseMounts(text)}
		if place := view.Difference("/"); place != "" {
			t.Errorf("a table differs from itself at %q", place)
		}
	})
}
