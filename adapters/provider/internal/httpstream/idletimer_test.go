package httpstream

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

type slowReader time.Duration

func (d slowReader) Read([]byte) (int, error) {
	time.Sleep(time.Duration(d))
	return 1, nil
}

// The clock is synctest's, so the hours pass at once.
func TestOnlySilenceCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, idle := startIdleTimer(t.Context(), 10*time.Minute)
		defer idle.stop()
		for range 20 {
			_, _ = idle.reader(slowReader(9 * time.Minute)).Read(nil)
			time.Sleep(time.Hour) // a slow consumer
		}
		if ctx.Err() != nil {
			t.Fatal("cancelled a stream that was alive")
		}
		_, _ = idle.reader(slowReader(11 * time.Minute)).Read(nil)
		if !errors.Is(context.Cause(ctx), errIdle) {
			t.Fatalf("got %v", context.Cause(ctx))
		}
	})
}
