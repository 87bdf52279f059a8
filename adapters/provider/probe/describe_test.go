package probe

import (
	"testing"

	"github.com/tidwall/gjson"
)

func FuzzDescribeListed(f *testing.F) {
	f.Add(`{"data":[{"id":"m","context_length":8192,"pricing":{"prompt":"0.000001","completion":"0.000002"}}]}`)
	f.Add(`{"data":[{"id":"m","max_context_length":-1,"pricing":{"prompt":"NaN","completion":"1e999"}}]}`)
	f.Fuzz(func(t *testing.T, list string) {
		info := describeListed(gjson.Parse(list), "m")
		hasSanePrice := info.Price == nil || (info.Price.Input >= 0 && info.Price.Output <= 1e6)
		if info.Window < 0 || info.MaxOutput < 0 || !hasSanePrice {
			t.Errorf("got %+v at %+v", info, info.Price)
		}
	})
}
