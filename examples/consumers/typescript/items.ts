// Reads the shop's items from Kafka into a table, and prints it.
//
//   eventpact -C ../contracts generate --out ../generated
//   npm install --prefix ../generated/typescript && npm install
//   KAFKA_BROKERS=localhost:9092 EVENTPACT_REGISTRY_URL=http://localhost:8081 npm start

import { randomUUID } from "node:crypto";
import { Consumer, ListOffsetTimestamps } from "@platformatic/kafka";
import { Table } from "contracts";
import { Item, type ItemKey, TOPIC } from "contracts/item/v1";

const topic = (process.env.TOPIC_PREFIX ?? "") + TOPIC;
const consumer = new Consumer({
  bootstrapBrokers: (process.env.KAFKA_BROKERS ?? "localhost:9092").split(","),
  clientId: "items",
  groupId: `items-${randomUUID()}`,
});

const offsets = async (timestamp: bigint) =>
  (await consumer.listOffsets({ topics: [topic], timestamp })).get(topic) ?? [];
const starts = await offsets(ListOffsetTimestamps.EARLIEST);
const ends = await offsets(ListOffsetTimestamps.LATEST);
const unread = new Set([...ends.keys()].filter((partition) => starts[partition] < ends[partition]));

const items = new Table<ItemKey, Item>();
if (unread.size > 0) {
  for await (const message of await consumer.consume({ topics: [topic], mode: "earliest", autocommit: false })) {
    items.apply(await Item.readAsync(message));
    if (message.offset + 1n >= ends[message.partition]) unread.delete(message.partition);
    if (unread.size === 0) break;
  }
}
await consumer.close(true);

for (const [{ id }, item] of [...items].sort(([a], [b]) => Number(a.id - b.id))) {
  console.log(`${id}\t${item.name}\t${item.price}\t${item.brandName}`);
}
