package avro

import (
	"reflect"
	"slices"
	"strings"

	"contracts/internal/jsonread"
	"contracts/internal/scalar"
	"contracts/internal/wire"
)

// step reads a value of the writer's type into the reader's.
type step func(in *input, v reflect.Value) *wire.Fault

// planner has the step for each pair of a writer's record and a reader's, since records can hold themselves.
type planner map[[2]*node]step

// failing is the step for types that do not match. It fails only the events that have such a value.
func failing(format string, arguments ...any) step {
	return func(*input, reflect.Value) *wire.Fault { return wire.Faultf(format, arguments...) }
}

func mismatch(written, wanted *node) step {
	return failing("`%s` was written, and the reader needs `%s`", written.label(), wanted.label())
}

// step plans for wanted, which is t in the reader's schema. preset is the default of the field that has this type.
func (p planner) step(written, wanted *node, t *wire.Type, preset string) step {
	switch {
	case written.kind == "union":
		return p.fromUnion(written, wanted, t, preset)
	case wanted.kind == "union":
		return p.toUnion(written, wanted, t, preset)
	case t.Kind < wire.KindList:
		return conversion(written, wanted, t)
	case distance(written, wanted) == unrelated:
		return mismatch(written, wanted)
	case t.Kind == wire.KindRecord:
		return p.record(written, wanted, t)
	case t.Kind == wire.KindEnum:
		return enum(written, t)
	case t.Kind == wire.KindList:
		return list(p.step(written.below[0], wanted.below[0], t.Item, ""))
	}
	return entries(p.step(written.below[0], wanted.below[0], t.Item, ""))
}

func (p planner) fromUnion(written, wanted *node, t *wire.Type, preset string) step {
	steps := make([]step, len(written.below))
	for index, branch := range written.below {
		steps[index] = p.step(branch, wanted, t, preset)
	}
	return func(in *input, v reflect.Value) *wire.Fault {
		index, fault := in.index(len(steps), "branch")
		if fault != nil {
			return fault
		}
		return steps[index](in, v)
	}
}

func (p planner) toUnion(written, wanted *node, t *wire.Type, preset string) step {
	arm := slices.MinFunc(wanted.below, func(a, b *node) int { return distance(written, a) - distance(written, b) })
	switch {
	case distance(written, arm) == unrelated:
		return failing("`%s` was written, and the reader has no such branch", written.label())
	case arm.kind == "null":
		return func(*input, reflect.Value) *wire.Fault { return nil }
	case t.Kind == wire.KindOptional:
		t = t.Item
	}
	if t.Kind != wire.KindUnion {
		read := p.step(written, arm, t, "")
		return func(in *input, v reflect.Value) *wire.Fault { return read(in, wire.Present(v)) }
	}
	// The schema has the default's branch first, and null among the branches.
	var branches []*wire.Field
	for index := range t.Fields {
		at := len(branches)
		if strings.HasPrefix(preset, `{"`+t.Fields[index].Name+`":`) {
			at = 0
		}
		branches = slices.Insert(branches, at, &t.Fields[index])
	}
	arms := slices.DeleteFunc(slices.Clone(wanted.below), func(n *node) bool { return n.kind == "null" })
	branch := branches[slices.Index(arms, arm)]
	read := p.step(written, arm, branch.Type, "")
	return func(in *input, v reflect.Value) *wire.Fault {
		return wire.Choose(v, branch, func(v reflect.Value) *wire.Fault { return read(in, v) })
	}
}

func enum(written *node, t *wire.Type) step {
	symbols := make([]string, len(written.symbols))
	for index, symbol := range written.symbols {
		symbols[index] = t.Symbol(symbol)
	}
	return func(in *input, v reflect.Value) *wire.Fault {
		index, fault := in.index(len(symbols), "symbol")
		if fault != nil {
			return fault
		}
		return wire.SetSymbol(v, symbols[index])
	}
}

func list(item step) step {
	return func(in *input, v reflect.Value) *wire.Fault {
		fault := in.blocks(func(left int) *wire.Fault {
			if v.IsNil() {
				wire.StartList(v, left)
			}
			return wire.Append(v, func(v reflect.Value) *wire.Fault { return item(in, v) })
		})
		if v.IsNil() {
			wire.StartList(v, 0)
		}
		return fault
	}
}

func entries(value step) step {
	return func(in *input, v reflect.Value) *wire.Fault {
		v.Set(reflect.MakeMap(v.Type()))
		return in.blocks(func(int) *wire.Fault {
			bytes, fault := in.bytes()
			if fault != nil {
				return fault
			}
			key, fault := scalar.UTF8(bytes)
			if fault != nil {
				return fault
			}
			return wire.Put(v, key, func(v reflect.Value) *wire.Fault { return value(in, v) })
		})
	}
}

// part fills the field at index, or skips one of the writer's if that is negative.
type part struct {
	index int
	field *wire.Field
	read  step
}

func (p planner) record(written, wanted *node, t *wire.Type) step {
	pair := [2]*node{written, wanted}
	if known := p[pair]; known != nil {
		return known
	}
	var parts []part
	p[pair] = func(in *input, v reflect.Value) *wire.Fault {
		if in.depth == wire.MaxDepth {
			return wire.TooDeep()
		}
		if fault := in.spend(len(parts)); fault != nil {
			return fault
		}
		in.depth++
		for _, part := range parts {
			var into reflect.Value
			if part.index >= 0 {
				into = v.Field(part.index)
			}
			if fault := part.read(in, into); fault != nil {
				return fault.At(part.field)
			}
		}
		in.depth--
		return nil
	}
	filled := make([]bool, len(t.Fields))
	for _, member := range written.fields {
		// Of two former names of one field, the first is read.
		if index := target(member.name, written, t); index >= 0 && !filled[index] {
			own := &t.Fields[index]
			filled[index] = true
			parts = append(parts, part{index, own, p.step(member.node, wanted.fields[index].node, own.Type, own.Default)})
		} else {
			skip := func(in *input, _ reflect.Value) *wire.Fault { return in.skip(member.node, 0) }
			parts = append(parts, part{-1, &wire.Field{Name: member.name}, skip})
		}
	}
	for index := range t.Fields {
		if own := &t.Fields[index]; !filled[index] {
			parts = append(parts, part{index, own, absent(own, wanted.fields[index].hasDefault)})
		}
	}
	return p[pair]
}

// target returns the index of the reader's field of this name, or else of one that had it.
func target(name string, written *node, t *wire.Type) int {
	if index := slices.IndexFunc(t.Fields, func(own wire.Field) bool { return own.Name == name }); index >= 0 {
		return index
	}
	return slices.IndexFunc(t.Fields, func(own wire.Field) bool {
		return slices.Contains(own.Aliases, name) &&
			!slices.ContainsFunc(written.fields, func(other field) bool { return other.name == own.Name })
	})
}

func absent(own *wire.Field, hasDefault bool) step {
	return func(in *input, v reflect.Value) *wire.Fault {
		if !hasDefault {
			return wire.Missing()
		}
		// A long default counts as several values.
		if fault := in.spend(len(own.Default) / 16); fault != nil {
			return fault
		}
		return jsonread.SetDefault(own, v)
	}
}
