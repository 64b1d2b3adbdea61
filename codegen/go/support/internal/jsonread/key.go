package jsonread

import (
	"reflect"

	"contracts/internal/scalar"
	"contracts/internal/wire"
)

// TextKey reads a key that is the text of its only field, or a JSON array of several.
func TextKey(t *wire.Type) *wire.Root {
	return &wire.Root{Read: func(body []byte, into reflect.Value) *wire.Fault {
		if len(t.Fields) == 1 {
			return scalar.SetBytes(t.Fields[0].Type, into.Field(0), body).At(&t.Fields[0])
		}
		misshapen := func() *wire.Fault {
			return wire.Faultf("not a JSON array of %d strings and integers", len(t.Fields))
		}
		c := cursor{rest: body}
		if check(body) != nil || c.token()[0] != '[' {
			return misshapen()
		}
		for index := range t.Fields {
			var fault *wire.Fault
			part := c.token()
			if part[0] == '"' {
				part, fault = unquote(part)
			} else if !isNumber(part) {
				return misshapen()
			}
			if fault == nil {
				fault = scalar.SetBytes(t.Fields[index].Type, into.Field(index), part)
			}
			if fault != nil {
				return fault.At(&t.Fields[index])
			}
		}
		if c.more() {
			return misshapen()
		}
		return nil
	}}
}
