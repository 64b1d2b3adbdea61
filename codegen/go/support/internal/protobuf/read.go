package protobuf

import (
	"math"
	"reflect"

	"contracts/internal/jsonread"
	"contracts/internal/scalar"
	"contracts/internal/wire"

	"google.golang.org/protobuf/encoding/protowire"
)

// Root reads a record in Protobuf.
func Root(t *wire.Type, framing wire.Framing) *wire.Root {
	return &wire.Root{Framing: framing, Read: func(body []byte, into reflect.Value) *wire.Fault {
		r := reader{stack: make([]occurrence, 0, 24)}
		r.stack = append(r.stack, occurrence{kind: protowire.BytesType, bytes: body})
		return r.single(t, into, r.stack)
	}}
}

// single reads one value. With no occurrence it is the type's zero, or an empty message.
func (r *reader) single(t *wire.Type, v reflect.Value, found []occurrence) *wire.Fault {
	if !isMessage(t) {
		return plain(t, v, found)
	}
	if t.Kind == wire.KindUnion {
		return r.union(t, v, found)
	}
	all, fault := r.sorted(found, t.Fields)
	if fault != nil {
		return fault
	}
	defer r.close(all)
	switch t.Kind {
	case wire.KindRecord:
		return r.record(t, v, all)
	case wire.KindTimestamp, wire.KindTimestampMillis:
		return timestamp(t, v, all)
	}
	return r.field(t, v, numbered(all, 1))
}

func plain(t *wire.Type, v reflect.Value, found []occurrence) *wire.Fault {
	value, fault := last(found, kindOf(t))
	if fault != nil {
		return fault
	}
	switch t.Kind {
	case wire.KindBool:
		v.SetBool(value.bits != 0)
	case wire.KindInt32:
		v.SetInt(int64(int32(value.bits)))
	case wire.KindInt64:
		v.SetInt(int64(value.bits))
	case wire.KindFloat32:
		v.SetFloat(float64(math.Float32frombits(uint32(value.bits))))
	case wire.KindFloat64:
		v.SetFloat(math.Float64frombits(value.bits))
	case wire.KindEnum:
		for _, symbol := range t.Symbols {
			if symbol.Number == int32(value.bits) {
				return wire.SetSymbol(v, symbol.Name)
			}
		}
		return wire.SetSymbol(v, t.Fallback)
	default:
		return scalar.SetBytes(t, v, value.bytes)
	}
	return nil
}

func timestamp(t *wire.Type, v reflect.Value, all []occurrence) *wire.Fault {
	seconds, fault := last(numbered(all, 1), protowire.VarintType)
	if fault != nil {
		return fault
	}
	nanos, fault := last(numbered(all, 2), protowire.VarintType)
	if fault != nil {
		return fault
	}
	if uint32(nanos.bits) >= 1e9 {
		return wire.Faultf("a timestamp's nanoseconds are not within a second")
	}
	return scalar.SetInstant(t, v, int64(seconds.bits), int64(uint32(nanos.bits)))
}

func (r *reader) record(t *wire.Type, v reflect.Value, all []occurrence) (fault *wire.Fault) {
	if r.depth == wire.MaxDepth {
		return wire.TooDeep()
	}
	r.depth++
	for index := range t.Fields {
		field := &t.Fields[index]
		if found := numbered(all, field.Number); field.Default != "" && isAbsent(field, found) {
			fault = jsonread.SetDefault(field, v.Field(index))
		} else {
			fault = r.field(field.Type, v.Field(index), found)
		}
		if fault != nil {
			return fault.At(field)
		}
	}
	r.depth--
	return nil
}

// isAbsent reports whether the bytes give no value, not even a zero, so that the field's default applies.
func isAbsent(field *wire.Field, found []occurrence) bool {
	switch t := field.Type; {
	case t.Kind == wire.KindOptional || t.Kind == wire.KindList || t.Kind == wire.KindMap:
		return false
	case field.Presence || isMessage(t):
		return len(found) == 0
	case t.Kind <= wire.KindBytes:
		return false
	}
	value, fault := last(found, kindOf(field.Type))
	return fault == nil && value.bits == 0 && len(value.bytes) == 0
}

func (r *reader) field(t *wire.Type, v reflect.Value, found []occurrence) *wire.Fault {
	switch {
	case t.Kind == wire.KindList:
		return r.list(t.Item, v, found)
	case t.Kind == wire.KindMap:
		return r.entries(t.Item, v, found)
	case len(found) > 0 && t.Kind == wire.KindOptional:
		return r.single(t.Item, wire.Present(v), found)
	case len(found) > 0:
		return r.single(t, v, found)
	case t.Kind != wire.KindOptional && (isMessage(t) || plain(t, v, nil) != nil):
		return wire.Missing()
	}
	return nil
}

func (r *reader) list(t *wire.Type, v reflect.Value, found []occurrence) (fault *wire.Fault) {
	wire.StartList(v, len(found))
	own := kindOf(t)
	for index := 0; index < len(found) && fault == nil; index++ {
		if found[index].kind == protowire.BytesType && own != protowire.BytesType {
			fault = packed(t, v, found[index].bytes)
		} else {
			fault = wire.Append(v, func(v reflect.Value) *wire.Fault { return r.single(t, v, found[index:index+1]) })
		}
	}
	return fault
}

func packed(t *wire.Type, v reflect.Value, input []byte) (fault *wire.Fault) {
	for item := []occurrence{{kind: kindOf(t)}}; len(input) > 0 && fault == nil; {
		length := item[0].take(input)
		if length < 0 {
			return damaged()
		}
		input = input[length:]
		fault = wire.Append(v, func(v reflect.Value) *wire.Fault { return plain(t, v, item) })
	}
	return fault
}

func (r *reader) entries(t *wire.Type, v reflect.Value, found []occurrence) *wire.Fault {
	v.Set(reflect.MakeMap(v.Type()))
	var key string
	for index := range found {
		entry, fault := r.sorted(found[index:index+1], nil)
		if fault == nil {
			fault = plain(wire.String, reflect.ValueOf(&key).Elem(), numbered(entry, 1))
		}
		if fault == nil {
			fault = wire.Put(v, key, func(v reflect.Value) *wire.Fault { return r.single(t, v, numbered(entry, 2)) })
		}
		if fault != nil {
			return fault
		}
		r.close(entry)
	}
	return nil
}

func (r *reader) union(t *wire.Type, v reflect.Value, pieces []occurrence) *wire.Fault {
	all, fault := r.open(pieces, t.Fields)
	if fault != nil {
		return fault
	}
	defer r.close(all)
	// Each branch replaces the one before it.
	var branch *wire.Field
	found := all[:0]
	for _, next := range all {
		if known := withNumber(t.Fields, next.number); known != nil {
			if known != branch {
				branch, found = known, found[:0]
			}
			found = append(found, next)
		}
	}
	if branch == nil {
		return wire.Faultf("the union has no such branch")
	}
	return wire.Choose(v, branch, func(v reflect.Value) *wire.Fault { return r.single(branch.Type, v, found) })
}
