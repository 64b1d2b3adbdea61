package contracts

import (
	"fmt"
	"log/slog"
	"reflect"
	"strconv"
)

// These methods keep personal data and secrets out of logs. fmt's %#v and slog's JSON handler both ignore String, and
// that handler marshals a struct without asking the records in it.

// String shows only the position, since the bytes may hold personal data.
func (m Message) String() string { return fmt.Sprintf("{Position:%+v}", m.Position) }

// GoString is String.
func (m Message) GoString() string { return m.String() }

// LogValue is String.
func (m Message) LogValue() slog.Value { return slog.StringValue(m.String()) }

// String shows only the size, since keys and states may be personal data.
func (t Table[K, E, S]) String() string { return "{Len:" + strconv.Itoa(t.core.live) + "}" }

// GoString is String.
func (t Table[K, E, S]) GoString() string { return t.String() }

// String shows no setting, since the URL too may hold a password.
func (RegistryConfig) String() string { return "{RegistryConfig}" }

// GoString is String.
func (c RegistryConfig) GoString() string { return c.String() }

// LogValue is String.
func (c RegistryConfig) LogValue() slog.Value { return slog.StringValue(c.String()) }

// LogValue lets the key and the event hide their personal data.
func (r Received[K, E, S]) LogValue() slog.Value { return logged(r) }

// LogValue lets the states hide their personal data.
func (c Change[S]) LogValue() slog.Value { return logged(c) }

// logged returns a group of a struct's exported fields.
func logged(value any) slog.Value {
	var group []slog.Attr
	v := reflect.ValueOf(value)
	for _, field := range reflect.VisibleFields(v.Type()) {
		switch member := v.FieldByIndex(field.Index); {
		case field.Anonymous || !field.IsExported():
		case member.Kind() == reflect.Pointer && member.IsNil():
			group = append(group, slog.Any(field.Name, nil))
		default:
			group = append(group, slog.Any(field.Name, reflect.Indirect(member).Interface()))
		}
	}
	return slog.GroupValue(group...)
}
