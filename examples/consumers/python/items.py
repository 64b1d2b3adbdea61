"""Reads the shop's items to the end of their topic, and prints those that are left."""

import os

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    TopicPartition,
)
from contracts.item.v1 import TOPIC, Item

from contracts import Decoder, Table


def main() -> None:
    topic = os.environ.get("TOPIC_PREFIX", "") + TOPIC
    settings = {
        "bootstrap.servers": os.environ["KAFKA_BROKERS"],
        "group.id": "items-in-python",
        # A table in memory starts from the beginning each time, so it keeps no offsets.
        "enable.auto.commit": False,
        "enable.partition.eof": True,
    }
    decoder, items = Decoder(Item), Table(Item)
    with Consumer(settings) as consumer:
        metadata = consumer.list_topics(topic, timeout=30).topics[topic]
        if metadata.error:
            raise KafkaException(metadata.error)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in metadata.partitions])
        unfinished: set[int | None] = set(metadata.partitions)
        while unfinished:
            message = consumer.poll(30)
            if message is None:
                raise TimeoutError("the broker sent nothing for 30 seconds")
            error = message.error()
            if error is None:
                items.apply(decoder.read(message))
            elif error.code() == KafkaError._PARTITION_EOF:
                unfinished.discard(message.partition())
            else:
                raise KafkaException(error)
    for key, item in sorted(items.items()):
        print(key.id, item.name, item.price, item.brand_name, sep="\t")


if __name__ == "__main__":
    main()
