package jsonread

import (
	"reflect"
	"slices"

	"contracts/internal/scalar"
	"contracts/internal/wire"
)

// Root reads a record in the JSON format.
func Root(t *wire.Type, framing wire.Framing) *wire.Root {
	return &wire.Root{Framing: framing, Read: func(body []byte, into reflect.Value) *wire.Fault {
		if fault := check(body); fault != nil {
			return fault
		}
		return (&cursor{rest: body}).fill(t, into)
	}}
}

// SetDefault fills a field that an event lacks. No two events share the value.
func SetDefault(field *wire.Field, v reflect.Value) *wire.Fault {
	switch {
	case field.Default != "":
		return (&cursor{rest: []byte(field.Default)}).fill(field.Type, v)
	case field.Type.Kind == wire.KindOptional:
		return nil
	}
	return wire.Missing()
}

func isNumber(token []byte) bool { return token[0] == '-' || '0' <= token[0] && token[0] <= '9' }

func twice() *wire.Fault { return wire.Faultf("this is given twice") }

func expected(what string) *wire.Fault { return wire.Faultf("expected %s", what) }

func (c *cursor) fill(t *wire.Type, v reflect.Value) *wire.Fault {
	token := c.token()
	if t.Kind == wire.KindOptional {
		if token[0] == 'n' {
			return nil
		}
		t, v = t.Item, wire.Present(v)
	}
	switch t.Kind {
	case wire.KindBool:
		if token[0] != 't' && token[0] != 'f' {
			return expected("true or false")
		}
		v.SetBool(token[0] == 't')
		return nil
	case wire.KindInt32, wire.KindInt64, wire.KindFloat32, wire.KindFloat64:
		if !isNumber(token) {
			return expected("a number")
		}
		return scalar.SetText(t, v, string(token))
	case wire.KindList:
		if token[0] != '[' {
			return expected("an array")
		}
		return c.list(t.Item, v)
	case wire.KindRecord, wire.KindMap, wire.KindUnion:
		switch {
		case token[0] != '{':
			return expected("an object")
		case t.Kind == wire.KindRecord:
			return c.record(t, v)
		case t.Kind == wire.KindMap:
			return c.entries(t.Item, v)
		}
		return c.union(t, v)
	}
	if token[0] != '"' {
		return expected("a string")
	}
	text, fault := unquote(token)
	switch {
	case fault != nil:
		return fault
	case t.Kind == wire.KindEnum:
		return wire.SetSymbol(v, t.Symbol(string(text)))
	}
	return scalar.SetText(t, v, string(text))
}

func (c *cursor) list(t *wire.Type, v reflect.Value) (fault *wire.Fault) {
	wire.StartList(v, 0)
	for fault == nil && c.more() {
		fault = wire.Append(v, func(v reflect.Value) *wire.Fault { return c.fill(t, v) })
	}
	return fault
}

func (c *cursor) entries(t *wire.Type, v reflect.Value) *wire.Fault {
	v.Set(reflect.MakeMap(v.Type()))
	for c.more() {
		key, fault := unquote(c.token())
		count := v.Len()
		if fault == nil {
			fault = wire.Put(v, string(key), func(v reflect.Value) *wire.Fault { return c.fill(t, v) })
		}
		if fault != nil {
			return fault
		}
		if v.Len() == count {
			return twice().AtKey(string(key))
		}
	}
	return nil
}

func (c *cursor) union(t *wire.Type, v reflect.Value) *wire.Fault {
	if c.more() {
		name, _ := unquote(c.token())
		index := position(t.Fields, name, 0)
		if index < 0 {
			return wire.Faultf("the union has no such branch")
		}
		branch := &t.Fields[index]
		fault := wire.Choose(v, branch, func(v reflect.Value) *wire.Fault { return c.fill(branch.Type, v) })
		if fault != nil || !c.more() {
			return fault
		}
	}
	return expected("an object with one key, the union's branch")
}

// position returns the index of the field that has or had a name, or -1. It tries the likely one first.
func position(fields []wire.Field, name []byte, likely int) int {
	for step := range fields {
		if index := (likely + step) % len(fields); fields[index].Name == string(name) {
			return index
		}
	}
	return slices.IndexFunc(fields, func(field wire.Field) bool { return slices.Contains(field.Aliases, string(name)) })
}

func (c *cursor) record(t *wire.Type, v reflect.Value) *wire.Fault {
	if c.depth == wire.MaxDepth {
		return wire.TooDeep()
	}
	c.depth++
	given := make([]bool, len(t.Fields))
	for index := -1; c.more(); {
		name, fault := unquote(c.token())
		switch index = position(t.Fields, name, index+1); {
		case index < 0:
			c.skip()
		case given[index]:
			fault = twice().At(&t.Fields[index])
		default:
			given[index] = true
			fault = c.fill(t.Fields[index].Type, v.Field(index)).At(&t.Fields[index])
		}
		if fault != nil {
			return fault
		}
	}
	for index := range t.Fields {
		if !given[index] {
			if fault := SetDefault(&t.Fields[index], v.Field(index)); fault != nil {
				return fault.At(&t.Fields[index])
			}
		}
	}
	c.depth--
	return nil
}
