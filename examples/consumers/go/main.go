// Reads the shop's items to the end of their topic, and prints the table that they make.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"contracts"
	itemv1 "contracts/item/v1"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	ctx, topic := context.Background(), os.Getenv("TOPIC_PREFIX")+itemv1.Topic
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(os.Getenv("KAFKA_BROKERS"), ",")...), kgo.ConsumeTopics(topic))
	check(err)
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	check(cmp.Or(err, ends.Error()))
	unread := ends[topic]
	maps.DeleteFunc(unread, func(_ int32, end kadm.ListedOffset) bool { return end.Offset == 0 })

	decoder, items := itemv1.NewDecoder(), itemv1.Table{}
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		check(fetches.Err())
		for r := range fetches.RecordsAll() {
			received, err := decoder.Read(ctx, contracts.NewMessage(r.Key, r.Value, r.Headers).At(r.Partition, r.Offset))
			check(err)
			_, err = items.Apply(received)
			check(err)
			if r.Offset+1 >= unread[r.Partition].Offset {
				delete(unread, r.Partition)
			}
		}
	}

	rows := maps.Collect(items.All())
	for _, key := range slices.SortedFunc(maps.Keys(rows), func(a, b itemv1.ItemKey) int { return cmp.Compare(a.ID, b.ID) }) {
		item := rows[key]
		fmt.Printf("%d\t%s\t%s\t%s\n", key.ID, item.Name, item.Price.StringFixed(2), item.BrandName)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
