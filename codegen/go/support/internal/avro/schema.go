package avro

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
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

func (n *node) label() string { return cmp.Or(n.name, n.logical, n.kind) }

// canonical returns the specification's Parsing Canonical Form. defined has the named types that it has printed.
func (n *node) canonical(defined map[*node]bool) string {
	if defined[n] {
		return strconv.Quote(n.name)
	}
	defined[n] = n.name != ""
	var parts []string
	for _, symbol := range n.symbols {
		parts = append(parts, strconv.Quote(symbol))
	}
	for _, member := range n.fields {
		parts = append(parts, `{"name":`+strconv.Quote(member.name)+`,"type":`+member.node.canonical(defined)+`}`)
	}
	for _, below := range n.below {
		parts = append(parts, below.canonical(defined))
	}
	named, list := `{"name":`+strconv.Quote(n.name)+`,"type":"`+n.kind+`",`, strings.Join(parts, ",")
	switch n.kind {
	case "record":
		return named + `"fields":[` + list + `]}`
	case "enum":
		return named + `"symbols":[` + list + `]}`
	case "fixed":
		return named + `"size":` + strconv.Itoa(n.size) + `}`
	case "array":
		return `{"type":"array","items":` + list + `}`
	case "map":
		return `{"type":"map","values":` + list + `}`
	case "union":
		return `[` + list + `]`
	}
	return `"` + n.kind + `"`
}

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
