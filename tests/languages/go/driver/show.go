package main

import (
	"context"
	"encoding"
	"path"
	"reflect"
	"strconv"
	"strings"
	"time"

	"contracts"

	"github.com/shopspring/decimal"
)

// show returns what encoding/json prints in the vectors' form.
func (c *testCase) show(v reflect.Value) any {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		if v.IsNil() {
			return nil
		}
		return c.show(v.Elem())
	}
	switch value := v.Interface().(type) {
	case decimal.Decimal:
		return value.StringFixed(-value.Exponent())
	case time.Time:
		return contracts.DateOf(value).String() + value.Format("T15:04:05.999999999Z07:00")
	case encoding.TextMarshaler, []byte:
		return value
	case interface{ Branch() string }:
		return map[string]any{value.Branch(): c.show(v.Field(0))}
	}
	items := []any{}
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		text := strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
		return strings.Replace(strings.TrimPrefix(text, "+"), "Inf", "Infinity", 1)
	case reflect.Array:
		fixed := make([]byte, v.Len())
		reflect.Copy(reflect.ValueOf(fixed), v)
		return fixed
	case reflect.Slice:
		// A nil list or map is printed as null, which no case expects.
		if !v.IsNil() {
			for _, item := range v.Seq2() {
				items = append(items, c.show(item))
			}
			return items
		}
	case reflect.Map:
		if !v.IsNil() {
			entries := map[string]any{}
			for key, value := range v.Seq2() {
				entries[key.String()] = c.show(value)
			}
			return entries
		}
	case reflect.Struct:
		for index := range v.NumField() {
			items = append(items, c.show(v.Field(index)))
		}
		if fetch := v.MethodByName("Fetch"); fetch.IsValid() {
			if _, ok := c.Bodies[v.FieldByName("SHA256").String()]; ok {
				prefix, _ := path.Split(v.FieldByName("URI").String())
				store := func(_ context.Context, uri string) ([]byte, error) {
					return c.Bodies[strings.TrimPrefix(uri, prefix)], nil
				}
				items = append(items, c.show(call(fetch, ctx, store)))
			}
		}
		return items
	}
	return v.Interface()
}
