package jsonread

import (
	"encoding/json"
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
		tree, _ := parse(body)
		parts, _ := tree.([]any)
		if len(parts) != len(t.Fields) {
			return wire.Faultf("not a JSON array of %d strings and integers", len(t.Fields))
		}
		for index, part := range parts {
			field := &t.Fields[index]
			if number, ok := part.(json.Number); ok {
				part = string(number)
			}
			text, ok := part.(string)
			if !ok {
				return wire.Faultf("expected a string or an integer").At(field)
			}
			if fault := scalar.SetText(field.Type, into.Field(index), text); fault != nil {
				return fault.At(field)
			}
		}
		return nil
	}}
}
