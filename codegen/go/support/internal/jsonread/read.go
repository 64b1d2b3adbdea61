package jsonread

import (
	"encoding/json"
	"reflect"
	"sync"

	"contracts/internal/scalar"
	"contracts/internal/wire"
)

// Root reads a record in the JSON format.
func Root(t *wire.Type, framing wire.Framing) *wire.Root {
	return &wire.Root{Framing: framing, Read: func(body []byte, into reflect.Value) *wire.Fault {
		tree, fault := parse(body)
		if fault != nil {
			return fault
		}
		return fill(t, into, tree, 0)
	}}
}

// defaults has the parsed default of each *wire.Field that has needed one.
var defaults sync.Map

// Default returns a field's parsed default, or nil.
func Default(field *wire.Field) any {
	tree, ok := defaults.Load(field)
	if !ok {
		tree, _ = parse([]byte(field.Default))
		defaults.Store(field, tree)
	}
	return tree
}

// SetDefault fills a field that an event lacks. No two events share the value.
func SetDefault(field *wire.Field, v reflect.Value) *wire.Fault {
	switch {
	case field.Default != "":
		return fill(field.Type, v, Default(field), 0)
	case field.Type.Kind == wire.KindOptional:
		return nil
	}
	return wire.Missing()
}

func fill(t *wire.Type, v reflect.Value, tree any, depth int) *wire.Fault {
	if t.Kind == wire.KindOptional {
		if tree == nil {
			return nil
		}
		t, v = t.Item, wire.Present(v)
	}
	isNumber := t.Kind >= wire.KindInt32 && t.Kind <= wire.KindFloat64
	isText := t.Kind >= wire.KindString && t.Kind <= wire.KindDecimal
	switch tree := tree.(type) {
	case twice:
		return wire.Faultf("this is given twice")
	case bool:
		if t.Kind == wire.KindBool {
			v.SetBool(tree)
			return nil
		}
	case json.Number:
		if isNumber {
			return scalar.SetText(t, v, string(tree))
		}
	case string:
		if isText {
			return scalar.SetText(t, v, tree)
		} else if t.Kind == wire.KindEnum {
			return wire.SetSymbol(v, t.Symbol(tree))
		}
	case []any:
		if t.Kind == wire.KindList {
			return list(t.Item, v, tree, depth)
		}
	case map[string]any:
		switch {
		case t.Kind == wire.KindRecord:
			return record(t, v, tree, depth)
		case t.Kind == wire.KindMap:
			return entries(t.Item, v, tree, depth)
		case t.Kind == wire.KindUnion && len(tree) == 1:
			return union(t, v, tree, depth)
		}
	}
	switch {
	case isNumber:
		return wire.Faultf("expected a number")
	case isText || t.Kind == wire.KindEnum:
		return wire.Faultf("expected a string")
	case t.Kind == wire.KindBool:
		return wire.Faultf("expected true or false")
	case t.Kind == wire.KindList:
		return wire.Faultf("expected an array")
	case t.Kind == wire.KindUnion:
		return wire.Faultf("expected an object with one key, the union's branch")
	}
	return wire.Faultf("expected an object")
}

func list(t *wire.Type, v reflect.Value, items []any, depth int) *wire.Fault {
	wire.StartList(v, len(items))
	for _, item := range items {
		if fault := wire.Append(v, func(v reflect.Value) *wire.Fault { return fill(t, v, item, depth) }); fault != nil {
			return fault
		}
	}
	return nil
}

func entries(t *wire.Type, v reflect.Value, members map[string]any, depth int) *wire.Fault {
	v.Set(reflect.MakeMap(v.Type()))
	for key, value := range members {
		if fault := wire.Put(v, key, func(v reflect.Value) *wire.Fault { return fill(t, v, value, depth) }); fault != nil {
			return fault
		}
	}
	return nil
}

func union(t *wire.Type, v reflect.Value, members map[string]any, depth int) *wire.Fault {
	for index := range t.Fields {
		branch := &t.Fields[index]
		if value, ok := members[branch.Name]; ok {
			return wire.Choose(v, branch, func(v reflect.Value) *wire.Fault { return fill(branch.Type, v, value, depth) })
		}
	}
	return wire.Faultf("the union has no such branch")
}

func record(t *wire.Type, v reflect.Value, members map[string]any, depth int) (fault *wire.Fault) {
	if depth == wire.MaxDepth {
		return wire.TooDeep()
	}
	for index := range t.Fields {
		field := &t.Fields[index]
		value, given := members[field.Name]
		for _, alias := range field.Aliases {
			if renamed, ok := members[alias]; ok && given {
				value = twice{}
			} else if ok {
				value, given = renamed, true
			}
		}
		if given {
			fault = fill(field.Type, v.Field(index), value, depth+1)
		} else {
			fault = SetDefault(field, v.Field(index))
		}
		if fault != nil {
			return fault.At(field)
		}
	}
	return nil
}
