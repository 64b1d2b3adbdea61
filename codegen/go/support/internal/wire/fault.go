package wire

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Fault says why bytes cannot be read. It never quotes a value, and gains its path on the way out.
// The methods that add a step do nothing to nil.
type Fault struct {
	Message string
	// steps has the innermost first.
	steps []string
}

// Faultf returns a fault with no path yet.
func Faultf(format string, arguments ...any) *Fault {
	return &Fault{Message: fmt.Sprintf(format, arguments...)}
}

// Missing is the fault of a field that has no value.
func Missing() *Fault { return Faultf("this field is missing and has no default") }

// TooDeep is the fault of a record below MaxDepth.
func TooDeep() *Fault { return Faultf("records nest more than %d deep", MaxDepth) }

// At adds a field or a branch. The map keys below a pii field are part of its value, so they are hidden.
func (f *Fault) At(field *Field) *Fault {
	if f != nil {
		f.leave(field)
	}
	return f
}

func (f *Fault) leave(field *Field) {
	for index, step := range f.steps {
		if field.PII && strings.HasPrefix(step, `["`) {
			f.steps[index] = "[..]"
		}
	}
	f.steps = append(f.steps, "."+field.Name)
}

// AtIndex adds a list's item.
func (f *Fault) AtIndex(index int) *Fault {
	if f != nil {
		f.steps = append(f.steps, "["+strconv.Itoa(index)+"]")
	}
	return f
}

// AtKey adds a map's entry.
func (f *Fault) AtKey(key string) *Fault {
	if f != nil {
		f.steps = append(f.steps, fmt.Sprintf("[%.200q]", key))
	}
	return f
}

// Path is such as lines[2].quantity.
func (f *Fault) Path() string {
	var path strings.Builder
	for _, step := range slices.Backward(f.steps) {
		path.WriteString(step)
	}
	return strings.TrimPrefix(path.String(), ".")
}
