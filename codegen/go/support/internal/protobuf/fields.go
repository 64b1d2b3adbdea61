// Package protobuf reads Protobuf with protowire, so that it needs neither protoc nor descriptors.
// Fields are matched by number. Of several occurrences the last scalar wins, and messages merge.
package protobuf

import (
	"cmp"
	"slices"

	"contracts/internal/wire"

	"google.golang.org/protobuf/encoding/protowire"
)

// occurrence is one field as it stands in the bytes.
type occurrence struct {
	number int32
	kind   protowire.Type
	// bits holds a number, and bytes what has a length.
	bits  uint64
	bytes []byte
}

// reader keeps the fields of all open messages on one stack, to allocate less.
type reader struct {
	stack []occurrence
	depth int
}

func damaged() *wire.Fault {
	return wire.Faultf("the bytes end inside this value, or are not Protobuf")
}

func wrongKind() *wire.Fault { return wire.Faultf("the value has another wire type than the field") }

// take reads the value of an occurrence whose number and kind are set, and returns its length, or less than zero.
func (o *occurrence) take(input []byte) (length int) {
	switch o.kind {
	case protowire.VarintType:
		o.bits, length = protowire.ConsumeVarint(input)
	case protowire.Fixed32Type:
		var bits uint32
		bits, length = protowire.ConsumeFixed32(input)
		o.bits = uint64(bits)
	case protowire.Fixed64Type:
		o.bits, length = protowire.ConsumeFixed64(input)
	case protowire.BytesType:
		o.bytes, length = protowire.ConsumeBytes(input)
	default:
		length = protowire.ConsumeFieldValue(protowire.Number(o.number), o.kind, input)
	}
	return length
}

// open returns the fields of a message that may come in several pieces. Those that are known give a fault its path.
func (r *reader) open(pieces []occurrence, known []wire.Field) ([]occurrence, *wire.Fault) {
	start := len(r.stack)
	for _, piece := range pieces {
		if piece.kind != protowire.BytesType {
			return nil, wrongKind()
		}
		for input := piece.bytes; len(input) > 0; {
			number, kind, tag := protowire.ConsumeTag(input)
			if tag < 0 || !number.IsValid() {
				return nil, damaged()
			}
			found := occurrence{number: int32(number), kind: kind}
			length := found.take(input[tag:])
			if length < 0 {
				if field := withNumber(known, found.number); field != nil {
					return nil, damaged().At(field)
				}
				return nil, damaged()
			}
			r.stack, input = append(r.stack, found), input[tag+length:]
		}
	}
	return r.stack[start:], nil
}

// sorted is open, with the fields ready for numbered.
func (r *reader) sorted(pieces []occurrence, known []wire.Field) ([]occurrence, *wire.Fault) {
	all, fault := r.open(pieces, known)
	slices.SortStableFunc(all, func(a, b occurrence) int { return cmp.Compare(a.number, b.number) })
	return all, fault
}

// close forgets the fields of the innermost open message.
func (r *reader) close(all []occurrence) { r.stack = r.stack[:len(r.stack)-len(all)] }

func numbered(sorted []occurrence, number int32) []occurrence {
	start, _ := slices.BinarySearchFunc(sorted, number, func(o occurrence, n int32) int { return cmp.Compare(o.number, n) })
	end := start
	for end < len(sorted) && sorted[end].number == number {
		end++
	}
	return sorted[start:end]
}

func withNumber(fields []wire.Field, number int32) *wire.Field {
	for index := range fields {
		if fields[index].Number == number {
			return &fields[index]
		}
	}
	return nil
}

// last returns the occurrence of a scalar that counts, which is zero if there is none.
func last(found []occurrence, kind protowire.Type) (counts occurrence, fault *wire.Fault) {
	for _, counts = range found {
		if counts.kind != kind {
			return counts, wrongKind()
		}
	}
	return counts, nil
}

// kindOf returns the wire type of one value.
func kindOf(t *wire.Type) protowire.Type {
	switch t.Kind {
	case wire.KindBool, wire.KindInt32, wire.KindInt64, wire.KindEnum:
		return protowire.VarintType
	case wire.KindFloat32:
		return protowire.Fixed32Type
	case wire.KindFloat64:
		return protowire.Fixed64Type
	}
	return protowire.BytesType
}

// isMessage is also true of a list, a map and an optional, which are one value only inside a wrapper.
func isMessage(t *wire.Type) bool {
	return t.Kind == wire.KindTimestamp || t.Kind == wire.KindTimestampMillis ||
		t.Kind >= wire.KindList && t.Kind != wire.KindEnum
}
