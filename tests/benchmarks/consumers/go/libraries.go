package main

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bufbuild/protocompile"
	"github.com/shopspring/decimal"
	"github.com/twmb/avro"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// The lengths of the framings.
const avroStart, jsonStart, protobufStart = 10, 5, 6

// The structs that a program would write by hand. D is the exact decimal that the library can fill.
type (
	itemOf[D any] struct {
		ID          int64     `avro:"id" json:"id"`
		Name        string    `avro:"name" json:"name"`
		Description *string   `avro:"description" json:"description"`
		Brand       string    `avro:"brand" json:"brand"`
		SKU         string    `avro:"sku" json:"sku"`
		Status      string    `avro:"status" json:"status"`
		Price       D         `avro:"price" json:"price"`
		Stock       int32     `avro:"stock" json:"stock"`
		Published   bool      `avro:"published" json:"published"`
		UpdatedAt   time.Time `avro:"updated_at" json:"updated_at"`
	}
	lineOf[D any] struct {
		SKU      string `avro:"sku" json:"sku"`
		Quantity int32  `avro:"quantity" json:"quantity"`
		Price    D      `avro:"price" json:"price"`
	}
	orderOf[D any] struct {
		ID       int64       `avro:"id" json:"id"`
		Customer string      `avro:"customer" json:"customer"`
		Status   string      `avro:"status" json:"status"`
		PlacedAt time.Time   `avro:"placed_at" json:"placed_at"`
		Lines    []lineOf[D] `avro:"lines" json:"lines"`
	}
)

// fresh decodes each message into a new T.
func fresh[T any](decode func(message []byte, into any)) way {
	return func(message []byte) any {
		into := new(T)
		decode(message, into)
		return into
	}
}

func avroWays[T any](contract string) map[string]way {
	file := filepath.Join(os.Args[1], "generated/avro", strings.ReplaceAll(contract, "_", "-")+"-value.avsc")
	schema := avro.MustParse(string(must(os.ReadFile(file))))
	decode := func(message []byte, into any) { must(schema.Decode(message[avroStart:], into)) }
	return map[string]way{"bare": fresh[any](decode), "by_hand": fresh[T](decode)}
}

func jsonWays[T any](string) map[string]way {
	decode := func(message []byte, into any) { check(json.Unmarshal(message[jsonStart:], into)) }
	return map[string]way{"bare": fresh[any](decode), "by_hand": fresh[T](decode)}
}

// protobufWays uses dynamic messages, which are what the library has without protoc.
func protobufWays(contract string) map[string]way {
	folder := filepath.Join(os.Args[1], "generated/proto")
	files := must(fs.Glob(os.DirFS(folder), "*/"+contract+"/v1/*.proto"))
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{folder}})}
	descriptor := must(compiler.Compile(context.Background(), files...))[0].Messages().Get(0)
	bare := func(message []byte) any {
		into := dynamicpb.NewMessage(descriptor)
		check(proto.Unmarshal(message[protobufStart:], into))
		return into
	}
	byHand := func(message []byte) any { return exact(bare(message).(protoreflect.Message), nil) }
	return map[string]way{"bare": bare, "by_hand": byHand}
}

// exact appends a message's decimals and times.
func exact(message protoreflect.Message, values []any) []any {
	fields := message.Descriptor().Fields()
	for index := range fields.Len() {
		switch field := fields.Get(index); field.Name() {
		case "price":
			values = append(values, decimal.RequireFromString(message.Get(field).String()))
		case "updated_at", "placed_at":
			at, parts := message.Get(field).Message(), field.Message().Fields()
			values = append(values, time.Unix(at.Get(parts.Get(0)).Int(), at.Get(parts.Get(1)).Int()))
		case "lines":
			lines := message.Get(field).List()
			for line := range lines.Len() {
				values = exact(lines.Get(line).Message(), values)
			}
		}
	}
	return values
}
