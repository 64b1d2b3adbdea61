// Package jsonread reads the JSON format, which is also that of defaults and text keys.
package jsonread

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"unicode/utf8"

	"contracts/internal/wire"
)

// twice stands for the values of a name that one object has more than once.
type twice struct{}

func newDecoder(text []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder
}

// parse refuses or marks what encoding/json would quietly alter: broken Unicode, and repeated names.
func parse(text []byte) (tree any, fault *wire.Fault) {
	if !utf8.Valid(text) {
		return nil, wire.Faultf("the text is not UTF-8")
	}
	decoder := newDecoder(text)
	if err := decoder.Decode(&tree); err != nil {
		// The library's message quotes the text.
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, wire.Faultf("not JSON at byte %d", syntax.Offset)
		}
		return nil, wire.Faultf("not JSON: the text ends too early")
	}
	if len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n")) > 0 {
		return nil, wire.Faultf("not JSON: more text follows the value")
	}
	if hasLoneSurrogate(text) {
		return nil, wire.Faultf("a string has half of a surrogate pair")
	}
	if namesWritten(text) != namesKept(tree) {
		return markRepeats(newDecoder(text)), nil
	}
	return tree, nil
}

// escape matches a surrogate pair, the start of half of one, or any other escape.
var escape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]|\\ud[89a-f]|\\.`)

func hasLoneSurrogate(text []byte) bool {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return false
		}
		length := 2
		if text[at+1] == 'u' && text[at+2]|0x20 == 'd' {
			length = len(escape.Find(text[at:min(at+10, len(text))]))
		}
		if length == len(`\ud8`) {
			return true
		}
		text = text[at+length:]
	}
}

// namesWritten counts the colons outside the strings of valid JSON.
func namesWritten(text []byte) (count int) {
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case ':':
			count++
		case '"':
			for at++; text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		}
	}
	return count
}

func namesKept(tree any) (count int) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			count += namesKept(item)
		}
	case map[string]any:
		for _, value := range tree {
			count += 1 + namesKept(value)
		}
	}
	return count
}

// markRepeats reads valid JSON again by tokens, which is several times slower.
func markRepeats(decoder *json.Decoder) any {
	token, _ := decoder.Token()
	switch token {
	case json.Delim('['):
		items := []any{}
		for decoder.More() {
			items = append(items, markRepeats(decoder))
		}
		_, _ = decoder.Token()
		return items
	case json.Delim('{'):
		members := map[string]any{}
		for decoder.More() {
			name, value := markRepeats(decoder).(string), markRepeats(decoder)
			if _, seen := members[name]; seen {
				value = twice{}
			}
			members[name] = value
		}
		_, _ = decoder.Token()
		return members
	}
	return token
}
