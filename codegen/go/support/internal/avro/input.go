package avro

import (
	"contracts/internal/wire"

	"github.com/twmb/avro"
)

// The library has no reader of single values, so the schema of each primitive type serves as one.
var (
	intSchema    = avro.MustParse(`"int"`)
	longSchema   = avro.MustParse(`"long"`)
	floatSchema  = avro.MustParse(`"float"`)
	doubleSchema = avro.MustParse(`"double"`)
	bytesSchema  = avro.MustParse(`"bytes"`)
	noCopy       = []avro.Opt{avro.AliasInput()}
)

// maxLevels bounds a value that is skipped. Each record on the way down can sit in a list, a map and unions.
const maxLevels = 6 * wire.MaxDepth

// input is untrusted bytes, which are read in time and memory proportional to their length.
type input struct {
	rest  []byte
	depth int
	// items and values are how many more the bytes may call for. Nulls, defaults and empty records take no bytes.
	items, values int64

	// The library decodes into these.
	integer int64
	real    float64
	span    []byte
}

func newInput(body []byte) *input {
	length := int64(len(body))
	return &input{rest: body, items: length + 1<<16, values: 64*length + 1<<17}
}

func truncated() *wire.Fault { return wire.Faultf("the bytes end inside this value") }

func (in *input) decode(schema *avro.Schema, into any, options ...avro.Opt) *wire.Fault {
	rest, err := schema.Decode(in.rest, into, options...)
	if err != nil {
		return wire.Faultf("the bytes end inside this value, or are no Avro %s", schema)
	}
	in.rest = rest
	return nil
}

func (in *input) long(schema *avro.Schema) (int64, *wire.Fault) {
	fault := in.decode(schema, &in.integer)
	return in.integer, fault
}

func (in *input) bytes() ([]byte, *wire.Fault) {
	fault := in.decode(bytesSchema, &in.span, noCopy...)
	return in.span, fault
}

func (in *input) fixed(size int) (bytes []byte, fault *wire.Fault) {
	if size > len(in.rest) {
		return nil, truncated()
	}
	bytes, in.rest = in.rest[:size], in.rest[size:]
	return bytes, nil
}

// index reads which of a union's branches or an enum's symbols was written.
func (in *input) index(count int, noun string) (int, *wire.Fault) {
	index, fault := in.long(longSchema)
	if fault == nil && (index < 0 || index >= int64(count)) {
		fault = wire.Faultf("the writer's schema has no %s of this index", noun)
	}
	return int(index), fault
}

func (in *input) spend(values int) *wire.Fault {
	if in.values -= int64(values); in.values < 0 {
		return wire.Faultf("more values than the bytes can hold")
	}
	return nil
}

// blocks calls item for each item of an array or a map, with the number that its block still holds.
func (in *input) blocks(item func(left int) *wire.Fault) *wire.Fault {
	for {
		count, fault := in.long(longSchema)
		if fault != nil || count == 0 {
			return fault
		}
		// A negative count is followed by the block's size.
		if count < 0 {
			if size, fault := in.long(longSchema); fault != nil || size < 0 || size > int64(len(in.rest)) {
				return truncated()
			}
			count = -count
		}
		if count < 0 || count > in.items {
			return wire.Faultf("more items than the bytes can hold")
		}
		for in.items -= count; count > 0; count-- {
			if fault := item(int(count)); fault != nil {
				return fault
			}
		}
	}
}

// skip passes over a value that the reader has no field for.
func (in *input) skip(n *node, level int) (fault *wire.Fault) {
	if level == maxLevels {
		return wire.TooDeep()
	}
	if fault := in.spend(1); fault != nil {
		return fault
	}
	switch n.kind {
	case "boolean":
		_, fault = in.fixed(1)
	case "int":
		_, fault = in.long(intSchema)
	case "long":
		_, fault = in.long(longSchema)
	case "float":
		_, fault = in.fixed(4)
	case "double":
		_, fault = in.fixed(8)
	case "bytes", "string":
		_, fault = in.bytes()
	case "fixed":
		_, fault = in.fixed(n.size)
	case "enum":
		_, fault = in.index(len(n.symbols), "symbol")
	case "union":
		index, fault := in.index(len(n.below), "branch")
		if fault != nil {
			return fault
		}
		return in.skip(n.below[index], level+1)
	case "record":
		for _, member := range n.fields {
			if fault := in.skip(member.node, level+1); fault != nil {
				return fault.At(&wire.Field{Name: member.name})
			}
		}
	case "array", "map":
		return in.blocks(func(int) *wire.Fault {
			if n.kind == "map" {
				if _, fault := in.bytes(); fault != nil {
					return fault
				}
			}
			return in.skip(n.below[0], level+1)
		})
	}
	return fault
}
