package lease

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAValueIsSharedUntilItHasBeenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool[string, int32]
		var created, retired atomic.Int32
		acquire := func() { pool.Acquire("key", func() int32 { return created.Add(1) }) }
		release := func() { pool.Release("key", time.Minute, func() { retired.Add(1) }) }
		expectAfter := func(wait time.Duration, wantCreated, wantRetired int32) {
			t.Helper()
			time.Sleep(wait)
			if created.Load() != wantCreated || retired.Load() != wantRetired || len(pool.All()) != int(wantCreated-wantRetired) {
				t.Fatalf("created %d, retired %d, holds %v; want %d and %d", created.Load(), retired.Load(), pool.All(), wantCreated, wantRetired)
			}
		}
		acquire()
		acquire()
		release()
		expectAfter(time.Hour, 1, 0)
		release()
		expectAfter(time.Second, 1, 0)
		acquire()
		expectAfter(time.Hour, 1, 0)
		release()
		expectAfter(time.Hour, 1, 1)

		acquire()
		release()
		pool.Close()
		expectAfter(time.Hour, 2, 1)
	})
}
