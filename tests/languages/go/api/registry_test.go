package api

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"contracts"
	mainv1 "contracts/main/v1"

	"github.com/twmb/avro"
)

const older = `{"type":"record","name":"Main","fields":[{"name":"id","type":"int"}]}`

func serveOlder(w http.ResponseWriter, _ *http.Request) {
	_ = json.NewEncoder(w).Encode(map[string]string{"schema": older})
}

// decoding returns a function that decodes a message of the schema `older`, with a registry that handler serves.
func decoding(t *testing.T, handler http.HandlerFunc) func(context.Context) error {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	registry, err := contracts.NewRegistry(contracts.RegistryConfig{URL: server.URL, Token: "s3cret", Context: "test"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, strings.Contains(fmt.Sprintf("%+v", registry), "s3cret"), false)
	decoder := mainv1.NewDecoder(contracts.WithLookup(registry.Lookup))
	return func(ctx context.Context) error {
		_, err := decoder.Decode(ctx, []byte{0, 0, 0, 0, 2, 14})
		return err
	}
}

func TestCallersShareARequestAndOneMayGiveUp(t *testing.T) {
	var requests atomic.Int32
	impatient, giveUp := context.WithCancel(t.Context())
	release := make(chan struct{})
	decode := decoding(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		expect(t, r.URL.Path+r.FormValue("subject")+r.Header.Get("Authorization"), "/schemas/ids/2:.test:Bearer s3cret")
		giveUp()
		<-release
		serveOlder(w, r)
	})
	err := decode(impatient)
	expect(t, errors.Is(err, context.Canceled) && errors.Is(err, contracts.ErrUnavailable), true)
	var others sync.WaitGroup
	for range 8 {
		others.Go(func() { expect(t, decode(t.Context()), nil) })
	}
	close(release)
	others.Wait()
	expect(t, requests.Load(), 1)
}

func TestAFailureIsNotRememberedAndShowsNoSecret(t *testing.T) {
	answers := make(chan http.HandlerFunc, 1)
	decode := decoding(t, func(w http.ResponseWriter, r *http.Request) {
		select {
		case answer := <-answers:
			answer(w, r)
		default:
			serveOlder(w, r)
		}
	})
	for says, answer := range map[string]http.HandlerFunc{
		"redirects":   func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
		"credentials": func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.Header.Get("Authorization"), 401) },
		"16 MB":       func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 17<<20)) },
		"path":        http.NotFound,
	} {
		answers <- answer
		err := decode(t.Context())
		if !errors.Is(err, contracts.ErrUnavailable) || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", says, err)
		}
	}
	// This one is tried again at once.
	answers <- func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	expect(t, decode(t.Context()), nil)
}

func TestOnlySomeUnknownIDsAreRemembered(t *testing.T) {
	var first atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/schemas/ids/0" {
			first.Add(1)
		}
		http.Error(w, `{"error_code":40403}`, http.StatusNotFound)
	}))
	defer server.Close()
	registry, _ := contracts.NewRegistry(contracts.RegistryConfig{URL: server.URL})
	for id := range contracts.RegistryID(1101) {
		schema, err := registry.Lookup(t.Context(), id%1100, "")
		expect(t, schema == "" && err == nil, true)
	}
	expect(t, first.Load(), 2)
}

func fingerprintOf(schema string) contracts.Fingerprint {
	return contracts.Fingerprint(binary.BigEndian.Uint64(avro.MustParse(schema).Fingerprint(avro.NewRabin())))
}

func TestFingerprintsAreTheLibrarys(t *testing.T) {
	const every = `{"type":"record","name":"A","namespace":"n","doc":"d","fields":[
		{"name":"a","type":["null","A",{"type":"array","items":{"type":"long","logicalType":"time-micros"}}]},
		{"name":"b","type":{"type":"map","values":{"type":"enum","name":"o.E","symbols":["X","Y"]}}},
		{"name":"c","type":["o.E",{"type":"fixed","name":"F","namespace":"","size":2},{"type":"record","name":"R","fields":[]}]}]}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(map[bool]any{true: []int{1}, false: map[string]string{"schema": every}}[strings.HasSuffix(r.URL.Path, "s")])
	}))
	defer server.Close()
	registry, _ := contracts.NewRegistry(contracts.RegistryConfig{URL: server.URL})
	schema, _ := registry.Lookup(t.Context(), fingerprintOf(every), "a")
	expect(t, schema, every)
}

func TestAReplyThatIsNotHTTPIsNotQuoted(t *testing.T) {
	err := decoding(t, func(w http.ResponseWriter, r *http.Request) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		defer connection.Close()
		fmt.Fprintf(connection, "HTTP/1.1 200 OK\r\n%s\r\n\r\n", r.Header.Get("Authorization"))
	})(t.Context())
	expect(t, errors.Is(err, contracts.ErrUnavailable) && strings.HasSuffix(err.Error(), "not valid HTTP"), true)
	expect(t, strings.Contains(err.Error(), "s3cret"), false)
}

func TestAFingerprintIsSearchedForInTheSubject(t *testing.T) {
	var requests atomic.Int32
	// A registry may hold a default that is not valid.
	held := strings.Replace(older, `"int"`, `"int","default":null`, 1)
	replies := map[string]any{"": []int{2, 1}, "/1": map[string]string{"schema": held}, "/2": map[string]string{"schema": `"int"`}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		_ = json.NewEncoder(w).Encode(replies[strings.TrimPrefix(r.URL.EscapedPath(), "/subjects/a%2Fb/versions")])
	}))
	defer server.Close()
	registry, _ := contracts.NewRegistry(contracts.RegistryConfig{URL: server.URL})
	for fingerprint, wanted := range map[contracts.Fingerprint]string{fingerprintOf(older): held, 1: ""} {
		schema, err := registry.Lookup(t.Context(), fingerprint, "a/b")
		expect(t, err, nil)
		expect(t, schema, wanted)
	}
	// The subject is deleted, and its first version is then another schema.
	again := strings.Replace(older, `"int"`, `"long"`, 1)
	replies["/1"] = map[string]string{"schema": again}
	schema, _ := registry.Lookup(t.Context(), fingerprintOf(again), "a/b")
	expect(t, schema, again)
	schema, _ = registry.Lookup(t.Context(), fingerprintOf(older), "a/b")
	expect(t, schema, held)
	// Three searches, each of the list and two versions.
	expect(t, requests.Load(), 9)
}

func TestAnAuthorityFromTheEnvironment(t *testing.T) {
	server, file := httptest.NewTLSServer(http.HandlerFunc(serveOlder)), filepath.Join(t.TempDir(), "ca.pem")
	defer server.Close()
	t.Setenv("EVENTPACT_REGISTRY_URL", "")
	none, _ := contracts.RegistryFromEnvironment()
	value := []byte{0, 0, 0, 0, 200, 14}
	_, err := mainv1.NewDecoder(contracts.WithLookup(none.Lookup)).Decode(t.Context(), value)
	expect(t, errors.Is(err, contracts.ErrUnknownSchema), true)

	// The default look-up keeps this registry, so no other test may depend on that look-up.
	t.Setenv("EVENTPACT_REGISTRY_URL", server.URL+"/\r\n")
	t.Setenv("EVENTPACT_REGISTRY_CA", file)
	_, err = mainv1.Decode(t.Context(), value)
	expect(t, errors.Is(err, contracts.ErrUnavailable) && strings.Contains(err.Error(), "_CA"), true)
	expect(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600), nil)
	_, err = mainv1.Decode(t.Context(), value)
	expect(t, err, nil)
}

func TestABadURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{"user:s3cret@example.com", "https://user:s3cret/x@example.com", "https://user:1#s3cret@example.com"} {
		_, err := contracts.NewRegistry(contracts.RegistryConfig{URL: url})
		expect(t, err != nil && !strings.Contains(err.Error(), "s3cret"), true)
	}
}
