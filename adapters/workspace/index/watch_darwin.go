package index

// watcher does not exist on macOS, whose file events arrive some time after the write.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(*directory, string, int) bool            { return false }
func (*watcher) remove(*directory)                           {}
func (*watcher) drain(func(*directory, string, reason)) bool { return false }
func (*watcher) close()                                      {}
