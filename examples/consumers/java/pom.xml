<?xml version="1.0" encoding="UTF-8"?>
<!--
  In examples/consumers, generate the code of `contracts` into `generated`. Set KAFKA_BROKERS and
  EVENTPACT_REGISTRY_URL, and then:
    mvn -q -f generated/java install
    mvn -q -f java compile exec:java
-->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>items</artifactId>
  <version>0-SNAPSHOT</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <exec.mainClass>Items</exec.mainClass>
  </properties>

  <dependencies>
    <dependency><groupId>com.example.shop</groupId><artifactId>contracts</artifactId><version>0-SNAPSHOT</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-clients</artifactId><version>4.3.0</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-nop</artifactId><version>2.0.17</version></dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin><groupId>org.codehaus.mojo</groupId><artifactId>exec-maven-plugin</artifactId><version>3.5.0</version></plugin>
    </plugins>
  </build>
</project>
