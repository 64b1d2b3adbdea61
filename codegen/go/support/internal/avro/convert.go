package avro

import (
	"math"
	"reflect"

	"contracts/internal/scalar"
	"contracts/internal/wire"
)

// conversion resolves a scalar so that it keeps its meaning. The specification looks only at the underlying types,
// and would read a decimal of another scale as another number.
func conversion(written, wanted *node, t *wire.Type) step {
	was, is := written.logical, wanted.logical
	isPlainBytes := func(n *node) bool { return n.kind == "bytes" && n.logical == "" }
	switch {
	case written.kind == "fixed" && wanted.kind != "fixed" && was == is && was != "":
		// A contract has one form of a decimal and of a UUID, and an adopted topic may hold the other.
	case distance(written, wanted) == unrelated, wanted.kind == "fixed" && written.size != wanted.size:
		return mismatch(written, wanted)
	case t.Kind == wire.KindBytes && was == is && written.digits != wanted.digits:
		// A decimal that is too long for a contract stays bytes, which nothing converts to another scale.
		return mismatch(written, wanted)
	case wanted.kind == "fixed", was == is:
	case was != "" && is != "", was == "decimal" && !isPlainBytes(wanted), is == "decimal" && !isPlainBytes(written):
		return mismatch(written, wanted)
	}
	switch written.kind {
	case "boolean":
		return boolean
	case "float", "double":
		return float(written)
	case "int", "long":
		return integer(written, wanted, t)
	}
	return span(written, t)
}

// boolean is stricter than the library, which takes any other byte for false.
func boolean(in *input, v reflect.Value) *wire.Fault {
	bytes, fault := in.fixed(1)
	if fault != nil {
		return fault
	}
	if bytes[0] > 1 {
		return wire.Faultf("a boolean is neither 0 nor 1")
	}
	v.SetBool(bytes[0] == 1)
	return nil
}

func float(written *node) step {
	schema := doubleSchema
	if written.kind == "float" {
		schema = floatSchema
	}
	return func(in *input, v reflect.Value) *wire.Fault {
		fault := in.decode(schema, &in.real)
		v.SetFloat(in.real)
		return fault
	}
}

func integer(written, wanted *node, t *wire.Type) step {
	schema := longSchema
	if written.kind == "int" {
		schema = intSchema
	}
	digits := 0
	if written.logical == wanted.logical {
		digits = wanted.digits - written.digits
	}
	factor := int64(math.Pow10(max(digits, -digits)))
	return func(in *input, v reflect.Value) *wire.Fault {
		count, fault := in.long(schema)
		switch {
		case fault != nil:
			return fault
		case t.Kind == wire.KindFloat32:
			v.SetFloat(float64(float32(count)))
			return nil
		case t.Kind == wire.KindFloat64:
			v.SetFloat(float64(count))
			return nil
		case digits > 0 && count*factor/factor != count:
			return wire.Faultf("the value does not fit this revision's type")
		case digits > 0:
			count *= factor
		case digits < 0 && count%factor < 0:
			count = count/factor - 1
		case digits < 0:
			count /= factor
		}
		return scalar.SetCount(t, v, count)
	}
}

// span reads a string, bytes or a fixed.
func span(written *node, t *wire.Type) step {
	isFixed, scale := written.kind == "fixed", t.Scale
	if written.logical == "decimal" {
		scale = written.digits
	}
	if isFixed && t.Kind == wire.KindUUID {
		t = wire.Fixed
	}
	return func(in *input, v reflect.Value) (fault *wire.Fault) {
		var bytes []byte
		if isFixed {
			bytes, fault = in.fixed(written.size)
		} else {
			bytes, fault = in.bytes()
		}
		switch {
		case fault != nil:
			return fault
		case t.Kind == wire.KindDecimal:
			return scalar.SetUnscaled(t, v, bytes, scale)
		}
		return scalar.SetBytes(t, v, bytes)
	}
}
