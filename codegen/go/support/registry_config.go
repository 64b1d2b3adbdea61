package contracts

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// RegistryConfig sets up a [Registry]. Only URL is needed.
type RegistryConfig struct {
	// URL may have a path, and a user and password.
	URL string
	// User and Password are for basic authentication, such as an API key and its secret.
	User, Password string
	// Token is for bearer authentication.
	Token string
	// Context holds the subjects and ids, where the registry has contexts.
	Context string
	// Timeout limits each attempt. Zero means 15 seconds.
	Timeout time.Duration
	// Transport can add certificates, a proxy or headers. Nil means [http.DefaultTransport].
	Transport http.RoundTripper
}

// NewRegistry checks the settings. It sends nothing, and its errors quote no secret.
func NewRegistry(config RegistryConfig) (*Registry, error) {
	// An @ further on, or a query, is a password that was not encoded.
	base, err := url.Parse(strings.TrimSpace(config.URL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" ||
		strings.ContainsAny(config.URL, "?#") || strings.Contains(base.Path, "@") {
		return nil, errors.New("the registry's URL must be http:// or https://, a host and at most a path; " +
			"percent-encode a password in it, or set EVENTPACT_REGISTRY_PASSWORD")
	}
	if config.User+config.Password == "" {
		config.User = base.User.Username()
		config.Password, _ = base.User.Password()
	}
	hasLogin := config.User+config.Password != ""
	if hasLogin && config.Token != "" {
		return nil, errors.New("the registry has both a password and a token; give one")
	}
	base.User = nil
	r := &Registry{base: strings.TrimRight(base.String(), "/"), schemas: schemas{answers: map[string]*answer{}}}
	if name := strings.Trim(config.Context, ".:"); name != "" {
		r.context = ":." + name + ":"
	}
	r.client.Transport, r.client.Timeout = config.Transport, cmp.Or(config.Timeout, 15*time.Second)
	// A redirect could take the credentials to another server.
	r.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	r.authorize = func(request *http.Request) {
		if hasLogin {
			request.SetBasicAuth(config.User, config.Password)
		} else if config.Token != "" {
			request.Header.Set("Authorization", "Bearer "+config.Token)
		}
	}
	return r, nil
}

// RegistryFromEnvironment returns the registry that EVENTPACT_REGISTRY_URL names, or nil if that is not set. It also
// takes the variables that end in _USER, _PASSWORD, _TOKEN and _CONTEXT, and the PEM files of _CA, _CERT and _KEY.
// Decoders use this registry unless they are given a look-up.
func RegistryFromEnvironment() (*Registry, error) {
	// A secret that was read from a file often ends with its line.
	get := func(name string) string { return strings.TrimRight(os.Getenv("EVENTPACT_REGISTRY_"+name), "\r\n") }
	if get("URL") == "" {
		return nil, nil
	}
	// No error shows a path, since a variable meant for one may hold the key itself.
	secure := new(tls.Config)
	if file := get("CA"); file != "" {
		secure.RootCAs = x509.NewCertPool()
		if text, err := os.ReadFile(file); err != nil || !secure.RootCAs.AppendCertsFromPEM(text) {
			return nil, errors.New("EVENTPACT_REGISTRY_CA names no readable file of PEM certificates")
		}
	}
	// One file may hold both.
	if chain, key := get("CERT"), get("KEY"); chain+key != "" {
		pair, err := tls.LoadX509KeyPair(cmp.Or(chain, key), cmp.Or(key, chain))
		if err != nil {
			return nil, errors.New("EVENTPACT_REGISTRY_CERT and _KEY name no readable PEM certificate with its unencrypted key")
		}
		secure.Certificates = []tls.Certificate{pair}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, IdleConnTimeout: time.Minute}
	return NewRegistry(RegistryConfig{
		URL: get("URL"), User: get("USER"), Password: get("PASSWORD"), Token: get("TOKEN"), Context: get("CONTEXT"),
		Transport: transport,
	})
}
