#!/usr/bin/env bash
# A Kafka broker, Kafka's tools and Kafka Connect with Debezium, from the jars that tests/kafka/pom.xml names.
# Another suite gets them with `provide broker`. tests/src/servers/kafka.rs is the way in from a test.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite kafka ci on_kafka 'Kafka, the relay, Connect and Debezium, with PostgreSQL'
suite kafka-engines named on_kafka_engines 'the same with MySQL, MariaDB and each cleanup mode'
suite relay-outages named on_outages 'the relay through crashes of the broker and the databases, and a million rows'
suite relay-failover named on_failover 'the relay when a standby of the newest PostgreSQL takes over'

kafka_server() {
  local controller secured encrypted user users='' plain=org.apache.kafka.common.security.plain.PlainLoginModule
  controller=127.0.0.1:$(free_port) secured=127.0.0.1:$(free_port) encrypted=127.0.0.1:$(free_port)
  echo "$encrypted $password" >"$kafka_folder/encrypted"
  for user in admin connect catalog checkout discovery stranger; do
    users+=" user_$user=\"$password\""
    printf '%s\n' "bootstrap.servers=$secured" security.protocol=SASL_PLAINTEXT sasl.mechanism=PLAIN \
      "sasl.jaas.config=$plain required username=\"$user\" password=\"$password\";" >"$kafka_folder/$user.properties"
  done
  cat tests/kafka/broker.properties - >"$kafka_folder/broker.properties" <<END
log.dirs=$kafka_folder/data
controller.quorum.voters=1@$controller
listeners=CONTROLLER://$controller,OPEN://127.0.0.1:$port,SECURED://$secured,ENCRYPTED://$encrypted
ssl.keystore.location=$kafka_folder/server.pem
listener.name.secured.plain.sasl.jaas.config=$plain required$users;
END
  # A broker that was killed can come back only once its session has ended.
  [ "$durable" = 0 ] || echo broker.session.timeout.ms=9000 >>"$kafka_folder/broker.properties"
  [ -d "$kafka_folder/data" ] || "$kafka_folder/kafka-storage.sh" format -t AAAAAAAAAAAAAAAAAAAAAg \
    -c "$kafka_folder/broker.properties" --add-scram "SCRAM-SHA-512=[name=connect,password=$password]"
  exec "$kafka_folder/kafka-server-start.sh" "$kafka_folder/broker.properties"
}

kafka_answers() {
  (: <>"/dev/tcp/127.0.0.1/$port") && "$kafka_folder/kafka-topics.sh" --bootstrap-server "127.0.0.1:$port" --list
}

install_for_kafka() { from_maven tests/kafka; }

provide_broker() {
  install_for_kafka
  server_folder kafka
  kafka_folder=$folder
  cat "$folder"/server.{key,crt} >"$folder/server.pem"
  java_program "$kafka_folder/kafka-storage.sh" kafka.tools.StorageTool
  java_program "$kafka_folder/kafka-server-start.sh" kafka.Kafka
  java_program "$kafka_folder/kafka-topics.sh" org.apache.kafka.tools.TopicCommand
  java_program "$kafka_folder/kafka-configs.sh" kafka.admin.ConfigCommand
  java_program "$kafka_folder/kafka-acls.sh" org.apache.kafka.tools.AclCommand
  java_program "$kafka_folder/kafka-console-consumer.sh" org.apache.kafka.tools.consumer.ConsoleConsumer
  java_program "$kafka_folder/connect-standalone.sh" org.apache.kafka.connect.cli.ConnectStandalone
  java_program "$kafka_folder/tail.sh" Tail
  java_program "$kafka_folder/peer.sh" Peer
  serve kafka KILL
  export EVENTPACT_TEST_KAFKA=127.0.0.1:$port EVENTPACT_TEST_KAFKA_FOLDER=$kafka_folder
}

provide_kafka() {
  provide postgres
  provide broker
}

provide_kafka-engines() {
  provide mysql
  provide mariadb
  [ -n "$lacking" ] || provide kafka
}

provide_relay-outages() { provide kafka-engines; }

provide_relay-failover() {
  provide standby
  [ -n "$lacking" ] || provide broker
}
