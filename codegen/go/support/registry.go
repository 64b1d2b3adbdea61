package contracts

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"contracts/internal/wire"

	"github.com/google/uuid"
)

const (
	maxReplyMB = 16
	retries    = 3
)

// Registry is a client of Confluent's schema registry API. It fetches each schema once, and is safe for concurrent use.
type Registry struct {
	// base has no credentials.
	base string
	// context is such as ":.staging:", or empty.
	context string
	client  http.Client
	// authorize is a function, so that printing a Registry shows no secret.
	authorize func(*http.Request)
	schemas   schemas
}

// Lookup is a [Lookup], for [WithLookup]. A nil Registry has no schemas.
func (r *Registry) Lookup(ctx context.Context, id SchemaID, subject string) (string, error) {
	if r == nil {
		return "", nil
	}
	query := ""
	if r.context != "" {
		query = "?subject=" + url.QueryEscape(r.context)
	}
	var path string
	switch id := id.(type) {
	case RegistryID:
		path = fmt.Sprintf("schemas/ids/%d%s", id, query)
	case GUID:
		path = fmt.Sprintf("schemas/guids/%s%s", uuid.UUID(id), query)
	case Fingerprint:
		if subject == "" {
			return "", nil
		}
		search := func(ctx context.Context) (string, error) { return r.search(ctx, id, subject) }
		return r.schemas.get(ctx, id.String()+subject, search)
	}
	return r.schemas.get(ctx, path, func(ctx context.Context) (string, error) { return r.schema(ctx, path) })
}

func (r *Registry) search(ctx context.Context, wanted Fingerprint, subject string) (string, error) {
	// A subject that names its context keeps it.
	if !strings.HasPrefix(subject, ":.") {
		subject = r.context + subject
	}
	path := "subjects/" + url.PathEscape(subject) + "/versions"
	var versions []int
	if _, err := r.get(ctx, path, &versions); err != nil {
		return "", err
	}
	slices.Sort(versions)
	for _, version := range slices.Backward(versions) {
		// A version is not remembered, since a subject that is deleted and published again reuses its numbers.
		schema, err := r.schema(ctx, fmt.Sprintf("%s/%d", path, version))
		if found, ok := wire.Fingerprint(schema); err != nil || ok && Fingerprint(found) == wanted {
			return schema, err
		}
	}
	return "", nil
}

func (r *Registry) schema(ctx context.Context, path string) (string, error) {
	var reply struct{ Schema string }
	found, err := r.get(ctx, path, &reply)
	if found && reply.Schema == "" {
		err = r.refusal(path, http.StatusOK)
	}
	return reply.Schema, err
}

// get decodes the reply, unless the registry says that there is no such thing.
func (r *Registry) get(ctx context.Context, path string, reply any) (found bool, err error) {
	status, body, err := r.send(ctx, path)
	for attempt := 0; attempt < retries && mayPass(status, err); attempt++ {
		pause := 100 * time.Millisecond << attempt
		time.Sleep(pause + rand.N(pause))
		status, body, err = r.send(ctx, path)
	}
	// The 404 of a wrong URL has no such code.
	var failure struct {
		Code int `json:"error_code"`
	}
	switch {
	case err != nil:
		return false, err
	case len(body) > maxReplyMB<<20:
		return false, fmt.Errorf("GET %s/%s: the reply is longer than %d MB", r.base, path, maxReplyMB)
	case status/100 == 2 && json.Unmarshal(body, reply) == nil:
		return true, nil
	case status == http.StatusNotFound && json.Unmarshal(body, &failure) == nil && failure.Code >= 40401 && failure.Code <= 40409:
		return false, nil
	}
	return false, r.refusal(path, status)
}

func mayPass(status int, err error) bool {
	_, isRefused := errors.AsType[*tls.CertificateVerificationError](err)
	return err != nil && !isRefused || slices.Contains([]int{408, 429, 500, 502, 503, 504}, status)
}

func (r *Registry) send(ctx context.Context, path string) (status int, body []byte, err error) {
	// The library's error quotes a reply that it cannot parse, which may echo the credentials.
	var hasAnswered atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: func() { hasAnswered.Store(true) }})
	defer func() {
		if err != nil && hasAnswered.Load() && !errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("GET %s/%s: the reply is cut short, or not valid HTTP", r.base, path)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.base+"/"+path, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "application/vnd.schemaregistry.v1+json")
	r.authorize(request)
	response, err := r.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyMB<<20+1))
	return response.StatusCode, body, err
}

// refusal leaves out what the server said, which may echo the credentials.
func (r *Registry) refusal(path string, status int) error {
	hint := ""
	switch {
	case status/100 == 2:
		hint = "; that is not a schema registry's reply, so check the URL"
	case status/100 == 3:
		hint = "; give the URL that it redirects to"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		hint = "; check the credentials"
	case status == http.StatusNotFound:
		hint = "; check the URL's path"
	}
	return fmt.Errorf("GET %s/%s: the registry answered %d%s", r.base, path, status, hint)
}
