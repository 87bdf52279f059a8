package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	noSuidNoDev = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly    = noSuidNoDev | unix.MOUNT_ATTR_RDONLY
)

// view builds the file system that one command sees.
type view struct {
	sources map[Layer]int // copies of mounts, taken before anything covers them
	covers  []int         // small file systems that are made read-only once all is in place
	open    []int         // descriptors to close at the end
}

// mountAll gives the calling thread a mount namespace of its own.
func mountAll(layers []Layer) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	v := view{sources: map[Layer]int{}}
	defer v.close()
	for _, l := range layers {
		if err := v.copySources(l); err != nil {
			return fmt.Errorf("%s: %w", l.Path, err)
		}
	}
	// Private, or what is mounted outside later would arrive writable.
	everything := unix.MountAttr{Attr_set: readOnly, Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &everything); err != nil {
		return fmt.Errorf("make the root read-only: %w", err)
	}
	for _, l := range layers {
		if err := v.add(l); err != nil {
			return fmt.Errorf("%s: %w", l.Path, err)
		}
	}
	for _, cover := range v.covers {
		if err := unix.MountSetattr(cover, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: readOnly}); err != nil {
			return fmt.Errorf("make a cover read-only: %w", err)
		}
	}
	return nil
}

func deviceLayer(name string) Layer {
	return Layer{Kind: Read, Path: "/dev/" + name, Source: "/dev/" + name}
}

func (v *view) copySources(l Layer) (err error) {
	switch l.Kind {
	case Write:
		v.sources[l], err = v.copyOf(l.Source, noSuidNoDev)
	case Read:
		v.sources[l], err = v.copyOf(l.Source, readOnly)
	case Devices:
		for _, name := range DeviceNames() {
			device := deviceLayer(name) // read-only stops chmod, not writing
			v.sources[device], err = v.copyOf(device.Source, readOnly&^unix.MOUNT_ATTR_NODEV)
			if err != nil {
				return err
			}
		}
	}
	return err
}

func (v *view) add(l Layer) error {
	switch l.Kind {
	case Write, Read:
		return v.show(l)
	case Devices:
		return v.addDevices()
	case MakeParent:
		if err := v.create(l.Path, true); err != nil {
			return err
		}
		return v.bind(l.Path, l.Path, 0)
	case Pin:
		return v.bind(l.Path, l.Path, 0)
	case Freeze:
		return v.bind(l.Path, l.Path, readOnly)
	case FreezeIgnored: // else `git clean` and `git stash -u` would fail to remove it
		if err := v.cover(l.Path, "755"); err != nil {
			return err
		}
		return os.WriteFile(l.Path+"/.gitignore", []byte("*\n"), 0o444)
	case Hide:
		return v.hide(l.Path)
	}
	return fmt.Errorf("unknown kind of layer %d", l.Kind)
}

func (v *view) show(l Layer) error {
	if err := v.create(l.Path, isDir(v.sources[l])); err != nil {
		return err
	}
	return v.attach(v.sources[l], l.Path)
}

func (v *view) hide(path string) error {
	target, err := v.keep(openExact(path))
	switch {
	case errors.Is(err, unix.ENOENT): // sockets come and go
		return nil
	case err != nil:
		return err
	case isDir(target):
		return v.cover(path, "111")
	}
	return v.bind("/dev/null", path, readOnly) // not even root can open a device on such a mount
}

func (v *view) addDevices() error {
	if err := v.cover("/dev", "755"); err != nil {
		return err
	}
	for _, name := range DeviceNames() {
		if err := v.show(deviceLayer(name)); err != nil {
			return err
		}
	}
	return errors.Join(
		unix.Symlink("/proc/self/fd", "/dev/fd"),
		unix.Symlink("fd/0", "/dev/stdin"),
		unix.Symlink("fd/1", "/dev/stdout"),
		unix.Symlink("fd/2", "/dev/stderr"),
		unix.Symlink("pts/ptmx", "/dev/ptmx"),
		unix.Mkdir("/dev/pts", 0o755),
		unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666"),
	)
}

// cover mounts an empty folder over path.
func (v *view) cover(path, mode string) error {
	config, err := v.keep(unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC))
	if err != nil {
		return err
	}
	if err := errors.Join(unix.FsconfigSetString(config, "mode", mode), unix.FsconfigCreate(config)); err != nil {
		return err
	}
	mount, err := v.keep(unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, noSuidNoDev))
	if err != nil {
		return err
	}
	v.covers = append(v.covers, mount)
	return v.attach(mount, path)
}

// create makes something to mount on, unless it is there.
func (v *view) create(path string, dir bool) error {
	parent, err := v.keep(openExact(filepath.Dir(path)))
	if err != nil {
		return err
	}
	if dir {
		err = unix.Mkdirat(parent, filepath.Base(path), 0o755)
	} else {
		err = unix.Mknodat(parent, filepath.Base(path), unix.S_IFREG, 0)
	}
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	return err
}

func (v *view) bind(source, path string, attributes uint64) error {
	mount, err := v.copyOf(source, attributes)
	if err != nil {
		return err
	}
	return v.attach(mount, path)
}

// copyOf returns a mount, attached nowhere, that shows what path shows now.
func (v *view) copyOf(path string, attributes uint64) (int, error) {
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	source, err := v.keep(openExact(path))
	if err != nil {
		return -1, err
	}
	mount, err := v.keep(unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|whole))
	if err != nil {
		return -1, err
	}
	return mount, unix.MountSetattr(mount, "", whole, &unix.MountAttr{Attr_set: attributes, Propagation: unix.MS_PRIVATE})
}

func (v *view) attach(mount int, path string) error {
	target, err := v.keep(openExact(path))
	if err != nil {
		return err
	}
	return unix.MoveMount(mount, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// keep holds a descriptor until the view is built.
func (v *view) keep(fd int, err error) (int, error) {
	if err == nil {
		v.open = append(v.open, fd)
	}
	return fd, err
}

func (v *view) close() {
	for _, fd := range v.open {
		unix.Close(fd)
	}
}
