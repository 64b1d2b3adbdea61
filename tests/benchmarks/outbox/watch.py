"""Watches a topic for relay.py, under the tests' Python, which has Confluent's client.

It takes a broker and a topic, and answers each line of its input with a line of JSON:
`until N` with the time at which the topic had N messages, and `delays N` with the milliseconds from each of the next N
messages' timestamps to their arrival. It first prints `null` to say that it is listening.
"""

import json
import sys
import time

from confluent_kafka import Consumer, TopicPartition

PATIENCE = 600


def main(broker: str, topic: str) -> None:
    consumer = Consumer({"bootstrap.servers": broker, "group.id": "none", "enable.auto.commit": False})
    partitions = list(consumer.list_topics(topic).topics[topic].partitions)

    def ends() -> list[TopicPartition]:
        return [TopicPartition(topic, at, consumer.get_watermark_offsets(TopicPartition(topic, at))[1]) for at in partitions]

    for order, count in map(str.split, sys.stdin):
        deadline, delays = time.time() + PATIENCE, []
        if order == "delays":
            consumer.assign(ends())
            consumer.poll(1)
        print("null", flush=True)
        while (len(delays) if order == "delays" else sum(end.offset for end in ends())) < int(count):
            if time.time() > deadline:
                sys.exit(f"{topic} never got its messages")
            if order == "until":
                time.sleep(0.02)
            elif (message := consumer.poll(1)) is not None:
                delays.append(time.time() * 1000 - message.timestamp()[1])
        consumer.unassign()
        print(json.dumps(delays or time.time()), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
