// The driver prints a result for each case, as tests/vectors/README.md describes. The tests write packages.go, which
// calls add for each contract. Reflection keeps this program from instantiating generic code for every one of them.
package main

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"contracts"

	"github.com/google/uuid"
)

type generated struct{ newDecoder, decode, decodeKey, table reflect.Value }

var packages = map[string]generated{}

func add(name string, version int, newDecoder, decode, decodeKey, table any) {
	of := reflect.ValueOf
	packages[fmt.Sprintf("%s@%d", name, version)] = generated{of(newDecoder), of(decode), of(decodeKey), of(table)}
}

// bytes is nil for null, and only then.
type bytes []byte

func (b *bytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode([]byte{}, text)
	return err
}

type testCase struct {
	Contract   string
	Key, Value bytes
	Messages   []struct {
		Key, Value bytes
		Headers    [][2]json.RawMessage
		Partition  int32
		Offset     *int64
	}
	Bodies   map[string]bytes
	Registry *bool

	lookup contracts.Lookup
}

var (
	ctx             = context.Background()
	fromEnvironment = os.Getenv("EVENTPACT_REGISTRY_URL") != ""
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// call returns a function's first result, and panics with its error.
func call(function reflect.Value, arguments ...any) reflect.Value {
	var values []reflect.Value
	for _, argument := range arguments {
		values = append(values, reflect.ValueOf(argument))
	}
	results := function.Call(values)
	err, _ := results[len(results)-1].Interface().(error)
	return must(results[0], err)
}

func (c *testCase) run() (result map[string]any) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err, _ := thrown.(error)
			failure, ok := errors.AsType[*contracts.Error](err)
			if !ok {
				panic(thrown)
			}
			result = map[string]any{"error": failure.Kind, "path": failure.Path, "message": err.Error()}
		}
	}()
	p := packages[c.Contract]
	decoder := call(p.newDecoder, contracts.WithLookup(c.lookup))
	switch {
	case c.Key != nil:
		return map[string]any{"key": c.show(call(p.decodeKey, c.Key))}
	case c.Messages != nil:
		return c.apply(decoder, reflect.New(p.table.Type().Elem()))
	case fromEnvironment:
		return map[string]any{"event": c.show(call(p.decode, ctx, c.Value))}
	}
	return map[string]any{"event": c.show(call(decoder.MethodByName("Decode"), ctx, c.Value))}
}

func (c *testCase) apply(decoder, table reflect.Value) map[string]any {
	changes, rows := make([]any, len(c.Messages)), []any{}
	for index, sent := range c.Messages {
		message := contracts.Message{Key: sent.Key, Value: sent.Value}
		for _, pair := range sent.Headers {
			var header contracts.Header
			check(errors.Join(json.Unmarshal(pair[0], &header.Key), json.Unmarshal(pair[1], (*bytes)(&header.Value))))
			message.Headers = append(message.Headers, header)
		}
		if sent.Offset != nil {
			message = message.At(sent.Partition, *sent.Offset)
		}
		received := call(decoder.MethodByName("Read"), ctx, message)
		if change := call(table.MethodByName("Apply"), received.Interface()); !change.IsNil() {
			changes[index] = strings.ToLower(change.Elem().FieldByName("Op").String())
		}
	}
	for key, state := range call(table.MethodByName("All")).Seq2() {
		rows = append(rows, []any{c.show(key), c.show(state)})
	}
	return map[string]any{"changes": changes, "rows": rows}
}

func main() {
	var schemas map[string]string
	check(json.Unmarshal(must(os.ReadFile(os.Args[2])), &schemas))
	lookup := func(_ context.Context, id contracts.SchemaID, _ string) (string, error) {
		switch id := id.(type) {
		case contracts.RegistryID:
			return schemas[fmt.Sprintf("id:%d", id)], nil
		case contracts.GUID:
			return schemas["guid:"+uuid.UUID(id).String()], nil
		}
		return schemas[strings.Replace(id.String(), " ", ":", 1)], nil
	}
	for cases := json.NewDecoder(must(os.Open(os.Args[1]))); cases.More(); {
		var c testCase
		check(cases.Decode(&c))
		if c.Registry == nil || *c.Registry {
			c.lookup = lookup
		}
		check(json.NewEncoder(os.Stdout).Encode(c.run()))
	}
}
