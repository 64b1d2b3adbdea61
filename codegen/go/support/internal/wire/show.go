package wire

import (
	"fmt"
	"reflect"
	"strings"
)

// Show prints a record much as %+v does, without the values of its pii fields.
func Show(t *Type, record any) string {
	v := reflect.ValueOf(record)
	parts := make([]string, len(t.Fields))
	for index, field := range t.Fields {
		var shown any = "<pii>"
		if value := v.Field(index); !field.PII {
			if value.Kind() == reflect.Pointer && !value.IsNil() {
				value = value.Elem()
			}
			shown = value.Interface()
		}
		parts[index] = fmt.Sprintf("%s:%+v", v.Type().Field(index).Name, shown)
	}
	return "{" + strings.Join(parts, " ") + "}"
}
