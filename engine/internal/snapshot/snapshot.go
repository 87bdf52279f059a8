// Package snapshot turns a value into bytes and back, with its private fields, so that what was
// derived from a log can be kept. The bytes hold no names or types: only the same program can read
// them, into the same type.
//
// encoding/gob and encoding/json pass over private fields, and gob also loses a pointer to a zero
// value. With either, a new field of a session's state would silently be missing after a restart.
//
// Functions, and fields with the tag snapshot:"-", are left out. Two pointers to one value come back
// as two values. Interfaces and channels are refused.
package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"
	"unsafe"
)

// ErrTooLarge says that a value takes more bytes than its limit.
var ErrTooLarge = errors.New("the snapshot is too large")

var errDamaged = errors.New("the snapshot is damaged")

// Encode returns the bytes of a value, unless they are more than limit.
func Encode[T any](value *T, limit int) ([]byte, error) {
	e := encoder{limit: limit}
	e.value(reflect.ValueOf(value).Elem())
	return e.data, e.err
}

// Decode returns the value that Encode was given.
func Decode[T any](data []byte) (*T, error) {
	value := new(T)
	d := decoder{data: data}
	d.value(reflect.ValueOf(value).Elem())
	if d.failed || len(d.data) > 0 {
		return nil, errDamaged
	}
	return value, nil
}

// eachField calls fn with the fields of an addressable struct that are kept, made accessible.
func eachField(v reflect.Value, fn func(reflect.Value)) {
	for i := range v.NumField() {
		field := v.Field(i)
		if !field.CanSet() {
			if v.Type().Field(i).Tag == `snapshot:"-"` {
				continue
			}
			field = reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
		}
		fn(field)
	}
}

func isBytes(v reflect.Value) bool { return v.Type().Elem().Kind() == reflect.Uint8 }

type encoder struct {
	data  []byte
	limit int
	err   error
}

func (e *encoder) number(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

// length writes 0 for nil, and otherwise one more than n.
func (e *encoder) length(isNil bool, n int) {
	if isNil {
		n = -1
	}
	e.number(uint64(n + 1))
}

func appendText[T string | []byte](e *encoder, text T) {
	if len(e.data)+len(text) > e.limit {
		e.err = ErrTooLarge
		return
	}
	e.data = append(e.data, text...)
}

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case e.err != nil || kind == reflect.Func:
	case kind == reflect.Bool:
		e.length(!v.Bool(), 0)
	case v.CanInt():
		e.number(uint64(v.Int()))
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	case kind == reflect.String:
		e.length(false, v.Len())
		appendText(e, v.String())
	default:
		e.composite(v)
	}
}

func (e *encoder) composite(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		var text []byte
		text, e.err = v.Addr().Interface().(*time.Time).MarshalBinary()
		e.length(false, len(text))
		appendText(e, text)
	case kind == reflect.Struct:
		eachField(v, e.value)
	case kind == reflect.Pointer:
		e.length(v.IsNil(), 0)
		if !v.IsNil() {
			e.value(v.Elem())
		}
	case kind == reflect.Slice && isBytes(v):
		e.length(v.IsNil(), v.Len())
		appendText(e, v.Bytes())
	case kind == reflect.Slice || kind == reflect.Array:
		if kind == reflect.Slice {
			e.length(v.IsNil(), v.Len())
		}
		for i := range v.Len() {
			e.value(v.Index(i))
		}
	case kind == reflect.Map:
		e.length(v.IsNil(), v.Len())
		key := reflect.New(v.Type().Key()).Elem()
		element := reflect.New(v.Type().Elem()).Elem()
		for entries := v.MapRange(); entries.Next(); {
			key.SetIterKey(entries)
			element.SetIterValue(entries)
			e.value(key)
			e.value(element)
		}
	default:
		e.err = fmt.Errorf("a snapshot cannot hold a %s", v.Type())
	}
}

type decoder struct {
	data   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.data = d.data[size:]
	return n
}

// length returns -1 for nil. Whatever is counted takes at least a byte, so no length is more than what is left.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.data))+1 {
		d.failed = true
		return -1
	}
	return int(n) - 1
}

// bytes returns a part of the data itself, or nil.
func (d *decoder) bytes() []byte {
	n := d.length()
	if n < 0 {
		return nil
	}
	text := d.data[:n:n]
	d.data = d.data[n:]
	return text
}

func (d *decoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case d.failed || kind == reflect.Func:
	case kind == reflect.Bool:
		v.SetBool(d.number() != 0)
	case v.CanInt():
		v.SetInt(int64(d.number()))
	case v.CanUint():
		v.SetUint(d.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.number()))
	case kind == reflect.String:
		v.SetString(string(d.bytes()))
	default:
		d.composite(v)
	}
}

func (d *decoder) composite(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		d.failed = v.Addr().Interface().(*time.Time).UnmarshalBinary(d.bytes()) != nil
	case kind == reflect.Struct:
		eachField(v, d.value)
	case kind == reflect.Pointer:
		if d.number() != 0 {
			v.Set(reflect.New(v.Type().Elem()))
			d.value(v.Elem())
		}
	case kind == reflect.Slice && isBytes(v):
		v.SetBytes(bytes.Clone(d.bytes()))
	case kind == reflect.Slice || kind == reflect.Array:
		if kind == reflect.Slice {
			if n := d.length(); n >= 0 {
				v.Set(reflect.MakeSlice(v.Type(), n, n))
			}
		}
		for i := range v.Len() {
			d.value(v.Index(i))
		}
	case kind == reflect.Map:
		d.entries(v)
	default:
		d.failed = true
	}
}

func (d *decoder) entries(v reflect.Value) {
	n := d.length()
	if n < 0 {
		return
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), n))
	key := reflect.New(v.Type().Key()).Elem()
	element := reflect.New(v.Type().Elem()).Elem()
	for range n {
		key.SetZero()
		element.SetZero()
		d.value(key)
		d.value(element)
		v.SetMapIndex(key, element)
	}
}
