package contracts

import (
	"math"
	"reflect"

	"github.com/shopspring/decimal"
)

// Op is what happened to a key.
type Op string

const (
	// Insert says that the key is new.
	Insert Op = "INSERT"
	// Update says that the key has another state. For a generated key, this corrects its event.
	Update Op = "UPDATE"
	// Delete says that the key is gone. For a generated key, this retracts its event.
	Delete Op = "DELETE"
)

// Change is what happened to a key, whatever the contract's envelope.
type Change[S any] struct {
	Op Op
	// Before is the state that the key had. It is known under the envelope before_after, and to a [Table].
	Before *S
	// After is nil for a delete.
	After *S
}

// change is a Change whose states are pointers of any type, or nil.
type change struct {
	op            Op
	before, after any
}

func typed[S any](c *change, err error) (*Change[S], error) {
	if c == nil {
		return nil, err
	}
	before, _ := c.before.(*S)
	after, _ := c.after.(*S)
	return &Change[S]{c.op, before, after}, nil
}

// ChangedFields returns the contract's names of the fields that differ. A NaN equals a NaN.
// Unless both states are known, known is false: any field may have changed.
func (c *Change[S]) ChangedFields() (names []string, known bool) {
	if c.Before == nil || c.After == nil {
		return nil, false
	}
	return changedFields(c.Before, c.After), true
}

// Change returns what the message says happened to its key.
//
// With no envelope and no eventpact-op header, an event is an insert on an append-only stream and an update on a
// changelog. The tombstone that follows an enveloped delete is a second delete; a [Table] drops it.
func (r *Received[K, E, S]) Change() (*Change[S], error) {
	return typed[S](changeOf(r.Event, reflect.TypeFor[S](), &r.Metadata))
}

func changeOf(event any, state reflect.Type, metadata *Metadata) (*change, error) {
	v := reflect.ValueOf(event).Elem()
	switch {
	case !v.IsValid():
		return &change{op: Delete}, nil
	case v.Type() == state && metadata.isInsert:
		return &change{op: Insert, after: event}, nil
	case v.Type() == state:
		return &change{op: Update, after: event}, nil
	}
	c := &change{op: Op(v.FieldByName("Op").String())}
	if before := v.FieldByName("Before"); before.IsValid() && c.op != Insert {
		c.before = before.Interface()
	}
	if c.op != Delete {
		after := v.FieldByName("After")
		if after.IsNil() {
			return nil, errorf(ErrMalformed, "`after` is null, and `op` is not `DELETE`")
		}
		c.after = after.Interface()
	}
	return c, nil
}

func changedFields(before, after any) (names []string) {
	a, b := reflect.ValueOf(before).Elem(), reflect.ValueOf(after).Elem()
	for index := range a.NumField() {
		if !equal(a.Field(index), b.Field(index)) {
			names = append(names, a.Type().Field(index).Tag.Get("json"))
		}
	}
	return names
}

// equal is reflect.DeepEqual for decoded values, except that a NaN equals a NaN and decimals compare as numbers.
func equal(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		return a.Float() == b.Float() || math.IsNaN(a.Float()) && math.IsNaN(b.Float())
	case reflect.Pointer, reflect.Interface:
		return equal(a.Elem(), b.Elem())
	case reflect.Slice:
		return a.Len() == b.Len() && allEqual(a.Len(), a.Index, b.Index)
	case reflect.Map:
		for key, value := range a.Seq2() {
			if !equal(value, b.MapIndex(key)) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.Struct:
		if a.Type() == reflect.TypeFor[decimal.Decimal]() {
			return a.Interface().(decimal.Decimal).Equal(b.Interface().(decimal.Decimal))
		}
		return allEqual(a.NumField(), a.Field, b.Field)
	}
	return a.Equal(b)
}

func allEqual(count int, a, b func(int) reflect.Value) bool {
	for index := range count {
		if !equal(a(index), b(index)) {
			return false
		}
	}
	return true
}
