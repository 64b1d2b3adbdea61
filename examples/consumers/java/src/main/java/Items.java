import static java.nio.charset.StandardCharsets.UTF_8;

import com.example.shop.contracts.KafkaDeserializer;
import com.example.shop.contracts.Table;
import com.example.shop.contracts.item.v1.Item;
import com.example.shop.contracts.item.v1.ItemKey;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads the item topic to its end, and prints the items that are on sale. */
public final class Items {
  private Items() {}

  public static void main(String[] arguments) {
    String topic = System.getenv().getOrDefault("TOPIC_PREFIX", "") + Item.TOPIC;
    Map<String, Object> settings = Map.of("bootstrap.servers", System.getenv("KAFKA_BROKERS"));
    var decoder = Item.decoder();
    var items = new Table<ItemKey, Item>();

    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions = consumer.partitionsFor(topic).stream()
          .map(it -> new TopicPartition(topic, it.partition()))
          .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      var ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(it -> consumer.position(it) < ends.get(it))) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          items.apply(decoder.read(KafkaDeserializer.message(record)));
        }
      }
    }

    var out = new PrintStream(System.out, true, UTF_8);
    items.asMap().keySet().stream().sorted(Comparator.comparingLong(ItemKey::id)).forEach(key -> {
      Item item = items.asMap().get(key);
      out.println(key.id() + "\t" + item.name() + "\t" + item.price() + "\t" + item.brandName());
    });
  }
}
