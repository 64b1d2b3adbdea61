package wire

import "reflect"

// MaxDepth is how deep records may nest.
const MaxDepth = 100

// Present makes an optional not null, and returns the place of its value. An optional union has no pointer.
func Present(optional reflect.Value) reflect.Value {
	if optional.Kind() == reflect.Interface {
		return optional
	}
	optional.Set(reflect.New(optional.Type().Elem()))
	return optional.Elem()
}

// StartList makes a list empty and not nil. The count may be false, so it reserves little.
func StartList(list reflect.Value, count int) {
	if count == 0 {
		list.Set(reflect.MakeSlice(list.Type(), 0, 0))
	} else {
		list.Grow(min(count, 1+(1<<14)/(1+int(list.Type().Elem().Size()))))
	}
}

// Append adds an item to a list, and fills it.
func Append(list reflect.Value, fill func(item reflect.Value) *Fault) *Fault {
	index := list.Len()
	list.Grow(1)
	list.SetLen(index + 1)
	return fill(list.Index(index)).AtIndex(index)
}

// Put fills the value for a key, and adds it to a map.
func Put(entries reflect.Value, key string, fill func(value reflect.Value) *Fault) *Fault {
	value := reflect.New(entries.Type().Elem()).Elem()
	fault := fill(value)
	entries.SetMapIndex(reflect.ValueOf(key), value)
	return fault.AtKey(key)
}

// Choose fills a branch, and makes it the union's value.
func Choose(union reflect.Value, branch *Field, fill func(value reflect.Value) *Fault) *Fault {
	holder := reflect.New(branch.Holder).Elem()
	fault := fill(holder.Field(0))
	union.Set(holder)
	return fault.At(branch)
}

// SetSymbol sets an enum to a symbol that was looked up, which is empty if that failed.
func SetSymbol(enum reflect.Value, symbol string) *Fault {
	if symbol == "" {
		return Faultf("the symbol is unknown, and the enum has no default")
	}
	enum.SetString(symbol)
	return nil
}
