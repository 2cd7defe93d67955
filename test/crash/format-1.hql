CREATE DATABASE shop COMMENT 'a database' WITH DBPROPERTIES ('team'='ops');
CREATE TABLE shop.sales (id INT, prices ARRAY<DECIMAL(5,2)>) PARTITIONED BY (city STRING)
  TBLPROPERTIES ('hivefs.history.days'='36500');
INSERT INTO shop.sales SELECT 1, array(1.0BD), 'OSLO' UNION ALL SELECT 2, array(1.5BD), 'a/b';
INSERT OVERWRITE TABLE shop.sales PARTITION (city='OSLO') SELECT 3, array(3.0BD);
CREATE VIEW shop.total AS SELECT sum(id) AS ids FROM shop.sales;

CREATE TABLE packed (id INT COMMENT 'the key') CLUSTERED BY (id) SORTED BY (id DESC) INTO 2 BUCKETS
  STORED AS SEQUENCEFILE;
INSERT INTO packed VALUES (1), (2);

CREATE EXTERNAL TABLE notes (a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
  TBLPROPERTIES ('hivefs.history.days'='36500');
INSERT INTO notes VALUES ('first', '1');
INSERT OVERWRITE TABLE notes VALUES ('x,y', '2');

CREATE TABLE dropped TBLPROPERTIES ('hivefs.history.days'='36500') AS SELECT 'gone' AS v;
DROP TABLE dropped;

CREATE TABLE cells (k STRING, v STRING) STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'
  WITH SERDEPROPERTIES ('hbase.columns.mapping'=':key,f:v');
INSERT INTO cells VALUES ('k', 'v');
