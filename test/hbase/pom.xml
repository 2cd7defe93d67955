<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of a standalone HBase and its REST gateway, for test/peers/install-hbase. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hivefs</groupId>
  <artifactId>hbase-peer</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-server</artifactId>
      <version>2.6.1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hbase</groupId>
      <artifactId>hbase-rest</artifactId>
      <version>2.6.1</version>
    </dependency>
  </dependencies>
</project>
