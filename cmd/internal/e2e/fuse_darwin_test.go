package e2e

import "errors"

func mountFUSE(string, int) (unmount func(), err error) { return func() {}, errors.ErrUnsupported }
