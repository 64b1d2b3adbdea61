// Package api tests what the vectors cannot: how the generated code feels to a Go program.
package api

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"contracts"
	internalv1 "contracts/internal_/v1"
	mainv1 "contracts/main/v1"
	personv1 "contracts/person/v1"
	vendorv1 "contracts/vendor_/v1"
)

func inserted(fields string) []byte {
	return []byte(`{"op":"INSERT","after":{"id":7,` + fields + `}}`)
}

func person(t *testing.T, fields string) *personv1.Person {
	t.Helper()
	event, err := personv1.Decode(t.Context(), inserted(fields))
	if err != nil {
		t.Fatal(err)
	}
	return event.After
}

func expect[T comparable](t *testing.T, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("got %v, wanted %v", got, wanted)
	}
}

func TestNames(t *testing.T) {
	text := `{"id":1,"topic":"a","decode":{"key":"k"},"table":{"string":"s","go_string":2,"branch":true,"image_url":"u"}}`
	event, err := internalv1.Decode(t.Context(), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, *event.Table, internalv1.Table_{String_: "s", GoString_: 2, Branch: true, ImageURL: "u"})
	expect(t, *event.Topic, internalv1.Topic_A_2)
	expect[internalv1.Decode_](t, event.Decode, internalv1.Decode_Key{Value: "k"})
}

func TestPersonalDataIsNotPrinted(t *testing.T) {
	state := person(t, `"email":"ann@example.com","nickname":"Annie"`)
	event := personv1.PersonEnvelope{After: state}
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s %v", state, *state, event, &event, []any{state})
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "state", state, "event", event)
	expect(t, strings.Count(out.String(), "Email:<pii> Nickname:Annie"), 7)
	expect(t, strings.Contains(out.String(), "ann@"), false)
}

func TestWhatHoldsPersonalDataOrSecretsIsNotLogged(t *testing.T) {
	message := contracts.Message{Key: []byte("7"), Value: inserted(`"email":"ann@example.com"`)}
	received, _ := personv1.NewDecoder().Read(t.Context(), message)
	var table personv1.Table
	change, _ := table.Apply(received)
	config := contracts.RegistryConfig{URL: "https://me:ann@example.com", Password: "ann@"}
	for value, shown := range map[any]string{
		received: "Email:<pii>", change: "Email:<pii>", &message: "{Position:<nil>}", &table: "{", config: "{RegistryConfig}",
	} {
		var printed, logged bytes.Buffer
		fmt.Fprintf(&printed, "%v %+v %#v", value, value, value)
		slog.New(slog.NewJSONHandler(&logged, nil)).Info("", "value", value)
		for _, text := range []string{printed.String(), logged.String()} {
			if !strings.Contains(text, shown) || strings.Contains(text, "ann@") || strings.Contains(text, "Value:") {
				t.Errorf("%T: %s", value, text)
			}
		}
	}
	expect(t, fmt.Sprintf("%#v", table), "{Len:1}")
}

func TestJSONIsNeverQuietlyAltered(t *testing.T) {
	for fields, path := range map[string]string{
		`"email":"a","email":"b"`:                  "after.email",
		`"email":"a","mail":"b"`:                   "after.email",
		`"EMAIL":"a"`:                              "after.email",
		`"email":"a","balances":{"x":"1","x":"2"}`: `after.balances["x"]`,
		`"email":"\ud83d"`:                         "after.email",
		`"email":"\ud83d\ude00\uDE00"`:             "after.email",
	} {
		_, err := personv1.Decode(t.Context(), inserted(fields))
		if failure, ok := errors.AsType[*contracts.Error](err); !ok || failure.Path != path {
			t.Errorf("%s: %v", fields, err)
		}
	}
	expect(t, person(t, `"x":1,"x":2,"mail":"\ud83d\ude00 \\ud83d \ud55c \ufffd\":"`).Email, `😀 \ud83d 한 `+"\ufffd"+`":`)
}

func TestOtherSpellings(t *testing.T) {
	state := person(t, `"email":"","seen":"1969-12-31 23:59:60+01:00","wakes":"07:30","balances":{"a":"-1.25E+17"}`)
	expect(t, state.Seen.String(), "1969-12-31 22:59:59.999 +0000 UTC")
	expect(t, *state.Wakes, contracts.TimeOfDay{Hour: 7, Minute: 30})
	expect(t, state.Balances["a"].Coefficient().String(), "-12500000000000000000")
}

func TestEventsShareNoDefault(t *testing.T) {
	clear(person(t, `"email":""`).Balances)
	expect(t, person(t, `"email":""`).Balances["eur"].StringFixed(2), "1.00")
}

func TestTableOfAnotherClientsRecords(t *testing.T) {
	type header struct {
		Key   string
		Value []byte
	}
	var table personv1.Table
	apply := func(sequence string, value []byte) *contracts.Change[personv1.Person] {
		message := contracts.NewMessage([]byte("7"), value, []header{{"eventpact-sequence", []byte(sequence)}})
		received, err := personv1.NewDecoder().Read(t.Context(), message)
		if err != nil {
			t.Fatal(err)
		}
		change, err := table.Apply(received)
		expect(t, err, nil)
		return change
	}
	_, known := apply("1", inserted(`"email":"a"`)).ChangedFields()
	expect(t, known, false)
	changed, _ := apply("2", inserted(`"email":"b","balances":{"eur":"1.0"},"wakes":"07:30"`)).ChangedFields()
	expect(t, slices.Equal(changed, []string{"email", "wakes"}), true)
	expect(t, table.Get(personv1.PersonKey{ID: 7}).Email, "b")
	expect(t, apply("1", nil), nil)
	expect(t, fmt.Sprint(table, contracts.Message{Key: []byte("7")}), "{Len:1} {Position:<nil>}")

	table.Retain(func(personv1.PersonKey, *personv1.Person) bool { return false })
	expect(t, table.Len(), 0)
	expect(t, apply("1", inserted(`"email":"a"`)).Op, contracts.Insert)
}

func TestSchemaIDsAndLearn(t *testing.T) {
	decoder, value := mainv1.NewDecoder(contracts.WithSchemaIDs(1), contracts.WithLookup(nil)), []byte{0, 0, 0, 0, 2, 14}
	event, _ := decoder.Decode(t.Context(), []byte{0, 0, 0, 0, 1, 14, 0})
	expect(t, event.ID, 7)
	_, err := decoder.Decode(t.Context(), value)
	expect(t, errors.Is(err, contracts.ErrUnknownSchema), true)
	expect(t, decoder.Learn(contracts.RegistryID(2), older), nil)
	event, _ = decoder.Decode(t.Context(), value)
	expect(t, event.ID, 7)

	_, err = vendorv1.NewDecoder(contracts.WithSchemaIDs(1)).Decode(t.Context(), []byte{0, 0, 0, 0, 2, 0})
	expect(t, errors.Is(err, contracts.ErrUnknownSchema), true)
}

func TestItemsThatTakeNoBytesAreLimitedAcrossLists(t *testing.T) {
	value := binary.AppendVarint([]byte{0, 0, 0, 0, 1, 14}, 1000)
	value = append(append(value, bytes.Repeat(append(binary.AppendVarint(nil, 4096), 0), 1000)...), 0)
	_, err := mainv1.NewDecoder(contracts.WithSchemaIDs(1)).Decode(t.Context(), value)
	expect(t, fmt.Sprint(err), "`groups[16]`: more items than the bytes can hold")
}
