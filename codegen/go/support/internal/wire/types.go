// Package wire describes a contract's types to the readers, which fill the generated structs by reflection.
package wire

import "reflect"

// Kind tells a contract's types apart.
type Kind uint8

// The kinds. Those before KindList are scalars.
const (
	KindBool Kind = iota
	KindInt32
	KindInt64
	KindFloat32
	KindFloat64
	KindString
	KindBytes
	KindFixed
	KindUUID
	KindDate
	KindTime
	KindTimestamp
	KindTimestampMillis
	KindLocalTimestamp
	KindDecimal
	KindList
	KindMap
	KindOptional
	KindRecord
	KindUnion
	KindEnum
)

// Type is a type of a contract.
type Type struct {
	Kind             Kind
	Precision, Scale int
	// Item is what a list, a map or an optional holds.
	Item *Type
	// Fields are a union's branches, or a record's fields in the order of its struct.
	Fields  []Field
	Symbols []Symbol
	// Fallback stands for an unknown symbol, unless it is empty.
	Fallback string
}

// Field is a record's field or a union's branch.
type Field struct {
	Name   string
	Number int32
	Type   *Type
	// Default is in the JSON format with no spaces, or empty.
	Default string
	Aliases []string
	// Presence says that Protobuf writes even a zero, so that absence means the default.
	Presence bool
	PII      bool
	// Holder is a branch's struct.
	Holder reflect.Type
}

// Symbol is one value of an enum.
type Symbol struct {
	Name   string
	Number int32
}

// The types that take no arguments. A fixed has its size in its Go type.
var (
	Bool            = &Type{Kind: KindBool}
	Int32           = &Type{Kind: KindInt32}
	Int64           = &Type{Kind: KindInt64}
	Float32         = &Type{Kind: KindFloat32}
	Float64         = &Type{Kind: KindFloat64}
	String          = &Type{Kind: KindString}
	Bytes           = &Type{Kind: KindBytes}
	Fixed           = &Type{Kind: KindFixed}
	UUID            = &Type{Kind: KindUUID}
	Date            = &Type{Kind: KindDate}
	Time            = &Type{Kind: KindTime}
	Timestamp       = &Type{Kind: KindTimestamp}
	TimestampMillis = &Type{Kind: KindTimestampMillis}
	LocalTimestamp  = &Type{Kind: KindLocalTimestamp}
	ClaimCheck      = &Type{Kind: KindRecord, Fields: []Field{
		{Name: "uri", Number: 1, Type: String},
		{Name: "sha256", Number: 2, Type: String},
		{Name: "size", Number: 3, Type: Int64},
	}}
)

// Decimal is decimal(precision, scale).
func Decimal(precision, scale int) *Type {
	return &Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// List is list<item>.
func List(item *Type) *Type { return &Type{Kind: KindList, Item: item} }

// Map is map<item>.
func Map(item *Type) *Type { return &Type{Kind: KindMap, Item: item} }

// Optional is optional<item>.
func Optional(item *Type) *Type { return &Type{Kind: KindOptional, Item: item} }

// Record defines a record.
func Record(fields []Field) Type { return Type{Kind: KindRecord, Fields: fields} }

// Union defines a union.
func Union(branches []Field) Type { return Type{Kind: KindUnion, Fields: branches} }

// Enum defines an enum.
func Enum(fallback string, symbols []Symbol) Type {
	return Type{Kind: KindEnum, Symbols: symbols, Fallback: fallback}
}

// Symbol returns what a reader takes for the name, or nothing if it has no such symbol and no default.
func (t *Type) Symbol(name string) string {
	for _, symbol := range t.Symbols {
		if symbol.Name == name {
			return symbol.Name
		}
	}
	return t.Fallback
}
