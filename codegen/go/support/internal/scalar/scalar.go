// Package scalar makes exact Go values of the text, bytes and counts that the formats hold.
package scalar

import (
	"encoding/base64"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"contracts/internal/wire"

	"github.com/google/uuid"
)

// Set is reflect.Value.Set without an allocation.
func Set[T any](v reflect.Value, value T) {
	*v.Addr().Interface().(*T) = value
}

// UTF8 copies bytes that must be text.
func UTF8(bytes []byte) (string, *wire.Fault) {
	if !utf8.Valid(bytes) {
		return "", wire.Faultf("a string is not UTF-8")
	}
	return string(bytes), nil
}

// SetBytes sets bytes or a fixed to a copy, and any other type to what the bytes spell.
func SetBytes(t *wire.Type, v reflect.Value, bytes []byte) *wire.Fault {
	switch t.Kind {
	case wire.KindBytes:
		v.SetBytes(append([]byte{}, bytes...))
	case wire.KindFixed:
		if len(bytes) != v.Len() {
			return wire.Faultf("not exactly %d byte(s)", v.Len())
		}
		copy(v.Bytes(), bytes)
	default:
		text, fault := UTF8(bytes)
		if fault != nil {
			return fault
		}
		return SetText(t, v, text)
	}
	return nil
}

// SetText takes every valid spelling of a scalar other than a bool.
func SetText(t *wire.Type, v reflect.Value, text string) *wire.Fault {
	switch t.Kind {
	case wire.KindString:
		v.SetString(text)
	case wire.KindInt32, wire.KindInt64:
		number, err := strconv.ParseInt(text, 10, v.Type().Bits())
		if err != nil {
			return wire.Faultf("not an integer in the field's range")
		}
		v.SetInt(number)
	case wire.KindFloat32, wire.KindFloat64:
		number, err := strconv.ParseFloat(text, v.Type().Bits())
		if err != nil {
			return wire.Faultf("not a number in the field's range")
		}
		v.SetFloat(number)
	case wire.KindBytes, wire.KindFixed:
		bytes, err := base64.RawStdEncoding.Strict().DecodeString(strings.TrimRight(text, "="))
		if err != nil {
			return wire.Faultf("not base64")
		}
		return SetBytes(t, v, bytes)
	case wire.KindUUID:
		// Parse alone takes any two characters for braces.
		id, err := uuid.Parse(text)
		if err != nil || len(text) != 36 && uuid.Validate(text) != nil {
			return wire.Faultf("not a UUID")
		}
		Set(v, id)
	case wire.KindDecimal:
		return parseDecimal(t, v, text)
	default:
		return parseTime(t, v, text)
	}
	return nil
}
