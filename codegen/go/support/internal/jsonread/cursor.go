// Package jsonread reads the JSON format, which is also that of defaults and text keys.
//
// encoding/json checks the text and undoes escapes, and a cursor finds the values. Unmarshal would round large
// integers, ignore the case of names, and take repeated names and broken Unicode without a word.
package jsonread

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"unicode/utf8"

	"contracts/internal/wire"
)

// cursor is what is left of a valid text. In that, commas and colons say no more than spaces do.
type cursor struct {
	rest  []byte
	depth int
}

func check(text []byte) *wire.Fault {
	if !utf8.Valid(text) {
		return wire.Faultf("the text is not UTF-8")
	}
	if json.Valid(text) {
		return nil
	}
	// The library's message quotes the text.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(struct{}))); ok {
		return wire.Faultf("not JSON at byte %d", syntax.Offset)
	}
	return wire.Faultf("not JSON")
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func isEnd(c byte) bool { return c == ']' || c == '}' }

// peek returns the first byte of the next token.
func (c *cursor) peek() byte {
	for isSeparator(c.rest[0]) {
		c.rest = c.rest[1:]
	}
	return c.rest[0]
}

// token returns the next bracket, string, number or word.
func (c *cursor) token() (token []byte) {
	end := 1
	switch c.peek() {
	case '[', ']', '{', '}':
	case '"':
		for ; c.rest[end] != '"'; end++ {
			if c.rest[end] == '\\' {
				end++
			}
		}
		end++
	default:
		for end < len(c.rest) && !isSeparator(c.rest[end]) && !isEnd(c.rest[end]) {
			end++
		}
	}
	token, c.rest = c.rest[:end], c.rest[end:]
	return token
}

// more reports whether the open array or object has more, and otherwise closes it.
func (c *cursor) more() bool {
	if isEnd(c.peek()) {
		c.token()
		return false
	}
	return true
}

// skip passes over a value. The library has limited its depth.
func (c *cursor) skip() {
	if first := c.token()[0]; first == '[' || first == '{' {
		for c.more() {
			c.skip()
		}
	}
}

// wholeCharacters matches a string in which no escape is half of a surrogate pair.
var wholeCharacters = regexp.MustCompile(`^(?i:[^\\]|\\[^u]|\\u[^d]|\\ud[0-7]|\\ud[89ab]..\\ud[c-f])*$`)

// unquote returns what a string says, which may be a part of the token.
func unquote(token []byte) ([]byte, *wire.Fault) {
	if bytes.IndexByte(token, '\\') < 0 {
		return token[1 : len(token)-1], nil
	}
	var text string
	err := json.Unmarshal(token, &text)
	unquoted := []byte(text)
	if err != nil || bytes.Contains(unquoted, []byte("\uFFFD")) && !wholeCharacters.Match(token) {
		return nil, wire.Faultf("a string has half of a surrogate pair")
	}
	return unquoted, nil
}
