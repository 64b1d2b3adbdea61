package api

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"contracts"
	mainv1 "contracts/main/v1"
	readingv1 "contracts/reading/v1"
)

// written returns a look-up whose every schema is a record of this name and these fields.
func written(name, fields string) contracts.Lookup {
	return func(context.Context, contracts.SchemaID, string) (string, error) {
		return `{"type":"record","name":"` + name + `","fields":[` + fields + `]}`, nil
	}
}

func TestAWritersSchemaNeedsOnlyWhatReadingDependsOn(t *testing.T) {
	for _, rest := range []string{
		`{"type":"bytes","logicalType":"decimal"}`,
		`{"type":"bytes","logicalType":"decimal","precision":2,"scale":3}`,
		`{"type":"bytes","logicalType":"decimal","precision":"10"}`,
		`{"type":"bytes","logicalType":"decimal","precision":131089}`,
		`{"type":"fixed","name":"F","size":1,"logicalType":"decimal","precision":20}`,
		`{"type":"enum","name":"E","namespace":null,"symbols":["a-b"],"default":"c"}`,
		`{"type":{"type":"string"}}`,
		`["null",{"type":"Main"}],"default":1,"order":"Descending"`,
	} {
		lookup := written("Main", `{"name":"id","type":"long"},{"name":"other","type":`+rest+`}`)
		event, err := mainv1.NewDecoder(contracts.WithLookup(lookup)).Decode(t.Context(), []byte{0, 0, 0, 0, 1, 14, 0})
		if err != nil || event.ID != 7 {
			t.Errorf("%s: %v", rest, err)
		}
	}
}

func TestWhatIsNoSchemaIsRefused(t *testing.T) {
	for _, schema := range []string{
		`syntax = "proto3";`, `null`, `{}`, `"Main"`, `[["int"]]`, `{"type":"array"}`, `{"type":"object"}`,
		`{"type":"record","name":"A"}`, `{"type":"record","name":"A","fields":[1]}`,
		`{"type":"enum","name":"","symbols":[]}`, `{"type":"enum","name":"A","symbols":[1]}`,
		`{"type":"fixed","name":"A","size":-1}`, `{"type":"fixed","name":"A","size":1e30}`,
		`[{"type":"fixed","name":"A","size":1},{"type":"fixed","name":"A","size":2}]`,
		`{"type":"bytes","logicalType":"decimal","precision":77,"scale":39}`,
		strings.Repeat(`{"type":`, 600) + `"int"` + strings.Repeat("}", 600),
	} {
		if err := mainv1.NewDecoder().Learn(contracts.RegistryID(1), schema); !errors.Is(err, contracts.ErrUnknownSchema) {
			t.Errorf("%.80s: %v", schema, err)
		}
	}
}

// reading decodes the count 7 and the byte 1, with this much more said about their fields.
func reading(t *testing.T, at, scale string) (*readingv1.Received, error) {
	wide := `{"type":"bytes","logicalType":"decimal","precision":50,"scale":` + scale + `}`
	lookup := written("Reading", `{"name":"at","type":"long"`+at+`},{"name":"wide","type":`+wide+`}`)
	message := contracts.Message{Key: []byte("1970-01-01T00:00:00.000007Z"), Value: []byte{0, 0, 0, 0, 1, 14, 2, 1}}
	return readingv1.NewDecoder(contracts.WithLookup(lookup)).Read(t.Context(), message)
}

func TestAValueKeepsItsMeaning(t *testing.T) {
	// A logical type belongs to a type, so one on a field says nothing.
	received, err := reading(t, `,"logicalType":"timestamp-millis"`, "2")
	expect(t, err, nil)
	expect(t, received.Event.At.UnixMicro(), 7)
	_, err = reading(t, "", "3")
	expect(t, errors.Is(err, contracts.ErrMalformed) && strings.HasPrefix(err.Error(), "`wide`"), true)
}

func TestAKeysInstantIsFoundInAnyLocation(t *testing.T) {
	var table readingv1.Table
	received, _ := reading(t, "", "2")
	_, err := table.Apply(received)
	expect(t, err, nil)
	expect(t, table.Get(readingv1.ReadingKey{At: time.UnixMicro(7).In(time.FixedZone("", 3600))}), received.Event)
	expect(t, table.Get(readingv1.ReadingKey{At: time.UnixMicro(8)}), nil)
}

func TestAStoreIsAskedOnlyForABodysURIAndItsFailureIsUnavailable(t *testing.T) {
	down := errors.New("down")
	fetch := func(prefix string) error {
		check := contracts.ClaimCheck[readingv1.ReadingNotesBody]{URI: prefix + strings.Repeat("0", 64)}
		_, err := check.Fetch(t.Context(), func(context.Context, string) ([]byte, error) { return nil, down })
		return err
	}
	err := fetch("eventpact://a.reading.v1/")
	expect(t, errors.Is(err, contracts.ErrUnavailable) && errors.Is(err, down), true)
	expect(t, errors.Is(fetch("eventpact://../"), contracts.ErrMalformed), true)
}

// It finds most with go test -race.
func TestGoroutinesShareADecoderWhileItLearns(t *testing.T) {
	decoder := mainv1.NewDecoder(contracts.WithLookup(written("Main", `{"name":"id","type":"int"}`)))
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for id := range byte(50) {
				event, err := decoder.Decode(t.Context(), []byte{0, 0, 0, 0, id, 2 * id})
				expect(t, err == nil && event.ID == int64(id) && len(event.Groups) == 0, true)
				expect(t, decoder.Learn(contracts.RegistryID(id+1), older), nil)
			}
		})
	}
	all.Wait()
}
