package server

import "testing"

func TestAPanicAfterTheResultCostsOnlyTheConnection(t *testing.T) {
	p := connect(t, roomy)
	p.send(call(1, "after"))
	p.expect(result(1, `"first"`))
	p.expectEnd()
}
