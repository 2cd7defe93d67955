<!-- The jars that ./run starts. 4.1.0 lacks published jars for its CLI and metastore. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hivefs</groupId>
  <artifactId>hive4</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.hive</groupId><artifactId>hive-exec</artifactId><version>4.0.1</version></dependency>
    <dependency><groupId>org.apache.hive</groupId><artifactId>hive-cli</artifactId><version>4.0.1</version></dependency>
    <dependency><groupId>org.apache.hive</groupId><artifactId>hive-standalone-metastore-server</artifactId><version>4.0.1</version></dependency>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-client</artifactId><version>3.3.6</version></dependency>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-hdfs</artifactId><version>3.3.6</version></dependency>
    <dependency><groupId>org.apache.tez</groupId><artifactId>tez-dag</artifactId><version>0.10.4</version></dependency>
    <dependency><groupId>org.apache.tez</groupId><artifactId>tez-mapreduce</artifactId><version>0.10.4</version></dependency>
  </dependencies>
</project>
