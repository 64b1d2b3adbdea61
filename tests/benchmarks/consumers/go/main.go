// Times typed decoding beside the libraries' own, as ../run.py describes.
package main

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	itemavro "contracts/item_avro/v1"
	itemjson "contracts/item_json/v1"
	itemprotobuf "contracts/item_protobuf/v1"
	orderavro "contracts/order_avro/v1"
	orderjson "contracts/order_json/v1"
	orderprotobuf "contracts/order_protobuf/v1"

	"github.com/shopspring/decimal"
)

const (
	rounds = 21
	round  = 25 * time.Millisecond
)

// way decodes a framed message.
type way func(message []byte) any

var sink any

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func typed[E any](decode func(context.Context, []byte) (*E, error)) way {
	return func(message []byte) any { return must(decode(context.Background(), message)) }
}

// processorTime includes the collector's, and not what other programs take.
func processorTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func nanoseconds(decode way, messages [][]byte) float64 {
	started, count := processorTime(), 0
	for processorTime()-started < round {
		for range 10 {
			for _, message := range messages {
				sink = decode(message)
			}
			count += len(messages)
		}
	}
	return float64(processorTime()-started) / float64(count)
}

func measure(contract string, generated way, library func(contract string) map[string]way) {
	var messages [][]byte
	for line := range strings.FieldsSeq(string(must(os.ReadFile(filepath.Join(os.Args[1], "messages", contract+".hex"))))) {
		messages = append(messages, must(hex.DecodeString(line)))
	}
	ways, times := library(contract), map[string][]float64{}
	ways["typed"] = generated
	for range 1 + rounds {
		for name, decode := range ways {
			times[name] = append(times[name], nanoseconds(decode, messages))
		}
	}
	row := map[string]any{"contract": contract}
	for name, all := range times {
		// The first round warms up.
		row[name] = slices.Sorted(slices.Values(all[1:]))[rounds/2]
	}
	check(json.NewEncoder(os.Stdout).Encode(row))
}

func main() {
	// With more, an idle processor's help in collecting would count too.
	runtime.GOMAXPROCS(1)
	measure("item_avro", typed(itemavro.Decode), avroWays[itemOf[*big.Rat]])
	measure("item_protobuf", typed(itemprotobuf.Decode), protobufWays)
	measure("item_json", typed(itemjson.Decode), jsonWays[itemOf[decimal.Decimal]])
	measure("order_avro", typed(orderavro.Decode), avroWays[orderOf[*big.Rat]])
	measure("order_protobuf", typed(orderprotobuf.Decode), protobufWays)
	measure("order_json", typed(orderjson.Decode), jsonWays[orderOf[decimal.Decimal]])
}
