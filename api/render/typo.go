package render

// OneTypoApart reports whether one letter that is added, dropped, changed or swapped
// with its neighbour turns a into b. An error message can then ask whether b was meant.
func OneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) == 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return a[1:] == b || a == b[1:] || a[1:] == b[1:] || swapped
}
