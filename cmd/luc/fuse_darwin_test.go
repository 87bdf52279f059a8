package main

import "errors"

func mountFUSE(string, int) (unmount func(), err error) { return func() {}, errors.ErrUnsupported }
