package avro

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"contracts/internal/scalar"
)

const maxNesting = 500

var primitives = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}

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

// parse checks only what reading depends on. The library's parser refuses schemas that registries hold, such as those
// with an invalid default or logical type, and takes a field's logicalType for that of its type.
func parse(text string) (*node, error) {
	var tree any
	if json.Unmarshal([]byte(text), &tree) != nil {
		return nil, errors.New("not an Avro schema: it is not JSON")
	}
	p := parser{names: map[string]*node{}}
	root := p.node(tree, "", 0)
	return root, p.err
}

// parser goes on after a fault, and keeps the first.
type parser struct {
	names map[string]*node
	err   error
}

func (p *parser) fail(format string, arguments ...any) *node {
	if p.err == nil {
		p.err = fmt.Errorf("not an Avro schema: "+format, arguments...)
	}
	return &node{kind: "null"}
}

// required returns a JSON value that must have the type T.
func required[T any](p *parser, value any, what string) T {
	typed, ok := value.(T)
	if !ok {
		p.fail("%s is missing or not valid", what)
	}
	return typed
}

// count returns a whole number of 31 bits, and -1 for any other JSON value.
func count(value any) int {
	if number, ok := value.(float64); ok && number >= 0 && number <= math.MaxInt32 && number == math.Trunc(number) {
		return int(number)
	}
	return -1
}

func (p *parser) node(given any, namespace string, depth int) *node {
	if depth == maxNesting {
		return p.fail("it nests too deeply")
	}
	if branches, ok := given.([]any); ok {
		return p.union(branches, namespace, depth+1)
	}
	attributes, isObject := given.(map[string]any)
	if isObject {
		given = attributes["type"]
	}
	kind, isWord := given.(string)
	switch {
	case !isWord && isObject:
		return p.node(given, namespace, depth+1)
	case !isWord:
		return p.fail("a type is missing")
	case slices.Contains(primitives, kind):
		return p.annotated(&node{kind: kind}, attributes)
	case kind == "array" && attributes["items"] != nil:
		return &node{kind: kind, below: []*node{p.node(attributes["items"], namespace, depth+1)}}
	case kind == "map" && attributes["values"] != nil:
		return &node{kind: kind, below: []*node{p.node(attributes["values"], namespace, depth+1)}}
	case slices.Contains([]string{"record", "error", "enum", "fixed"}, kind) && attributes["name"] != nil:
		return p.named(kind, attributes, namespace, depth+1)
	}
	if known := cmp.Or(p.names[qualified(kind, namespace)], p.names[kind]); known != nil {
		return known
	}
	return p.fail("`%.200s` is not defined", kind)
}

func (p *parser) union(branches []any, namespace string, depth int) *node {
	n := &node{kind: "union"}
	for _, given := range branches {
		branch := p.node(given, namespace, depth)
		if branch.kind == "union" {
			return p.fail("a union holds a union")
		}
		n.below = append(n.below, branch)
	}
	return n
}

func (p *parser) named(kind string, attributes map[string]any, namespace string, depth int) *node {
	if own, ok := attributes["namespace"].(string); ok {
		namespace = own
	}
	n := &node{kind: kind, name: qualified(required[string](p, attributes["name"], "a name"), namespace)}
	if n.name == "" || p.names[n.name] != nil {
		return p.fail("the name `%.200s` is empty or defined twice", n.name)
	}
	p.names[n.name] = n
	switch kind {
	case "enum":
		for _, symbol := range required[[]any](p, attributes["symbols"], "`symbols`") {
			n.symbols = append(n.symbols, required[string](p, symbol, "a symbol"))
		}
	case "fixed":
		if n.size = count(attributes["size"]); n.size < 0 {
			return p.fail("`size` must be a whole number")
		}
	default:
		n.kind, namespace = "record", n.name[:max(0, strings.LastIndexByte(n.name, '.'))]
		for _, given := range required[[]any](p, attributes["fields"], "`fields`") {
			member := required[map[string]any](p, given, "a field")
			name := required[string](p, member["name"], "a field's name")
			_, hasDefault := member["default"]
			n.fields = append(n.fields, field{name, p.node(member["type"], namespace, depth), hasDefault})
		}
	}
	return p.annotated(n, attributes)
}

// annotated sets the logical type. The specification says to ignore one that is unknown or invalid.
func (p *parser) annotated(n *node, attributes map[string]any) *node {
	name, _ := attributes["logicalType"].(string)
	meaning, isFixed := logicalTypes[n.kind+" "+name], n.kind == "fixed"
	if meaning.logical == "uuid" && isFixed && n.size != 16 {
		return n
	}
	if meaning.logical == "decimal" {
		precision := count(attributes["precision"])
		if scale, ok := attributes["scale"]; ok {
			meaning.digits = count(scale)
		}
		overflows := isFixed && float64(precision) > (8*float64(n.size)-1)*math.Log10(2)
		if precision < 1 || overflows || meaning.digits < 0 || meaning.digits > precision {
			return n
		}
		if meaning.digits > scalar.MaxPrecision {
			return p.fail("a scale is above %d", scalar.MaxPrecision)
		}
	}
	n.logical, n.digits = meaning.logical, meaning.digits
	return n
}

func qualified(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}
