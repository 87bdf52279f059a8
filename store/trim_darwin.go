package store

// Trim has nothing to do: macOS does not count mapped files against a process.
func (s *Store) Trim() {}
