package avro

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"contracts/internal/scalar"

	"github.com/twmb/avro"
)

// node is a type of a schema, with its references resolved.
type node struct {
	kind string
	// name is the full name of a record, an enum or a fixed.
	name string
	// logical is empty unless it is valid here, and has no unit.
	logical string
	// digits is the scale of a decimal, or the digits of a second that a time has.
	digits  int
	size    int
	symbols []string
	fields  []field
	// below has the branches of a union, or the item of an array or a map.
	below []*node
}

type field struct {
	name       string
	node       *node
	hasDefault bool
}

// logicalTypes has what each logical type means, after the type that it is valid on.
var logicalTypes = map[string]struct {
	logical string
	digits  int
}{
	"bytes decimal":               {"decimal", 0},
	"fixed decimal":               {"decimal", 0},
	"string uuid":                 {"uuid", 0},
	"fixed uuid":                  {"uuid", 0},
	"int date":                    {"date", 0},
	"int time-millis":             {"time", 3},
	"long time-micros":            {"time", 6},
	"long timestamp-millis":       {"timestamp", 3},
	"long timestamp-micros":       {"timestamp", 6},
	"long timestamp-nanos":        {"timestamp", 9},
	"long local-timestamp-millis": {"local-timestamp", 3},
	"long local-timestamp-micros": {"local-timestamp", 6},
	"long local-timestamp-nanos":  {"local-timestamp", 9},
}

// withoutDefaults is for a writer's schema, whose defaults do not count. Registries hold some that the library refuses.
func withoutDefaults(text string) string {
	var tree any
	if json.Unmarshal([]byte(text), &tree) != nil {
		return text
	}
	for pending := []any{tree}; len(pending) > 0; pending = pending[1:] {
		switch next := pending[0].(type) {
		case []any:
			pending = append(pending, next...)
		case map[string]any:
			delete(next, "default")
			pending = slices.AppendSeq(pending, maps.Values(next))
		}
	}
	stripped, _ := json.Marshal(tree)
	return string(stripped)
}

func parse(text string) (*node, error) {
	schema, err := avro.Parse(text, avro.WithLaxNames(nil))
	if err != nil {
		return nil, fmt.Errorf("not an Avro schema: %w", err)
	}
	l := linker{named: map[string]*node{}}
	root := l.link(schema.Root(), "")
	return root, l.err
}

type linker struct {
	named map[string]*node
	err   error
}

func (l *linker) link(from *avro.SchemaNode, namespace string) *node {
	n := &node{kind: from.Type, size: from.Size, symbols: from.Symbols}
	isDefinition := from.Name != ""
	switch kind := from.Type; {
	case slices.Contains([]string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}, kind):
	case kind == "array" && from.Items != nil:
		n.below = []*node{l.link(from.Items, namespace)}
	case kind == "map" && from.Values != nil:
		n.below = []*node{l.link(from.Values, namespace)}
	case kind == "union" && from.Branches != nil:
		for index := range from.Branches {
			n.below = append(n.below, l.link(&from.Branches[index], namespace))
		}
	case isDefinition && (kind == "enum" || kind == "fixed"):
		n.name = qualified(from.Name, from.Namespace)
		l.named[n.name] = n
	case isDefinition && (kind == "record" || kind == "error"):
		n.kind, n.name = "record", qualified(from.Name, from.Namespace)
		l.named[n.name] = n
		own := n.name[:max(0, strings.LastIndexByte(n.name, '.'))]
		for _, member := range from.Fields {
			n.fields = append(n.fields, field{member.Name, l.link(&member.Type, own), member.HasDefault})
		}
	default:
		if known := cmp.Or(l.named[qualified(kind, namespace)], l.named[kind]); known != nil {
			return known
		}
		l.err = fmt.Errorf("`%s` is used before it is defined", kind)
	}
	meaning := logicalTypes[n.kind+" "+from.LogicalType]
	n.logical, n.digits = meaning.logical, meaning.digits
	switch {
	case n.logical == "uuid" && n.kind == "fixed" && n.size != 16,
		n.logical == "decimal" && (from.Precision < 1 || from.Scale < 0 || from.Scale > from.Precision):
		n.logical = ""
	case n.logical == "decimal" && from.Scale > scalar.MaxPrecision:
		l.err = fmt.Errorf("a scale above %d is not supported", scalar.MaxPrecision)
	case n.logical == "decimal":
		n.digits = from.Scale
	}
	return n
}

func qualified(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func (n *node) label() string { return cmp.Or(n.name, n.logical, n.kind) }

// The ways in which a reader's type takes a writer's, the best first.
const (
	same = iota
	otherNamespace
	promoted
	unrelated
)

var promotions = map[string][]string{
	"int":    {"long", "float", "double"},
	"long":   {"float", "double"},
	"float":  {"double"},
	"string": {"bytes"},
	"bytes":  {"string"},
}

func distance(written, wanted *node) int {
	short := func(n *node) string { return n.name[strings.LastIndexByte(n.name, '.')+1:] }
	switch {
	case written.kind == wanted.kind && written.name == wanted.name:
		return same
	case written.kind == wanted.kind && short(written) == short(wanted):
		return otherNamespace
	case slices.Contains(promotions[written.kind], wanted.kind):
		return promoted
	}
	return unrelated
}
