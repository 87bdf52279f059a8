package snapshot

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
)

type pair struct{ a, b string }

type sample struct {
	Flag     *bool
	number   int
	fraction float64
	at       time.Time
	raw      json.RawMessage
	none     []string
	empty    *[]string
	digest   [2]byte
	byPair   map[pair]*sample
	cache    string `snapshot:"-"`
	load     func()
}

func example() *sample {
	inner := &sample{number: -7, raw: json.RawMessage{}}
	return &sample{
		Flag: new(false), number: 1 << 40, fraction: 0.25, at: time.Date(2001, 2, 3, 4, 5, 6, 7, time.UTC), raw: []byte(`{"a":1}`),
		none: nil, empty: &[]string{}, digest: [2]byte{1, 200}, byPair: map[pair]*sample{{"x", "\xff"}: inner, {}: nil},
	}
}

func TestAValueComesBackWithoutItsFunctionsAndCaches(t *testing.T) {
	value := example()
	value.cache = "left out"
	value.load = func() {}
	data, err := Encode(value, 1000)
	if err != nil {
		t.Fatal(err)
	}
	back, err := Decode[sample](data)
	if err != nil || !reflect.DeepEqual(back, example()) {
		t.Errorf("got %+v, %v", back, err)
	}
	for n := range data {
		if _, err := Decode[sample](data[:n]); err == nil {
			t.Errorf("the first %d of %d bytes were taken for the whole", n, len(data))
		}
	}
}

func TestWhatCannotBeKeptIsRefused(t *testing.T) {
	if _, err := Encode(new(strings.Repeat("x", 100)), 99); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
	if _, err := Encode(&struct{ value any }{1}, 99); err == nil {
		t.Error("an interface was accepted")
	}
}

func FuzzDecode(f *testing.F) {
	data, _ := Encode(example(), 1000)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := Decode[sample](data)
		if err != nil {
			return
		}
		if again, err := Encode(value, 1<<30); err == nil && len(again) > 2*len(data) {
			t.Errorf("%d bytes became %d", len(data), len(again))
		}
	})
}
