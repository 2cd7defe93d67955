-- Nightly reports for a bicycle hire scheme.
-- Run with --hivevar data=DIRECTORY --hivevar out=DIRECTORY --hiveconf run_date=2024-03-01

SET mapreduce.job.queuename=reports;
set hive.exec.parallel = false;
-- the tables are small anyway
set hive.auto.convert.join=false;
SET hive.exec.dynamic.partition=true;
SET hive.exec.dynamic.partition.mode=nonstrict;
SET hive.mapred.mode=nonstrict;
SET hivevar:min_seconds=60;

DROP DATABASE IF EXISTS bikes CASCADE;
CREATE DATABASE bikes COMMENT "Bicycle hire";
USE bikes;

-- 1. Raw tables ---------------------------------------------------------------

drop table if exists stations_raw;
create table stations_raw (id string, name string, district string, lat string, lon string, docks string)
row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
stored as textfile
tblproperties ("skip.header.line.count"="1");
load data local inpath '${data}/stations.csv' overwrite into table stations_raw;

CREATE TABLE stations STORED AS SEQUENCEFILE AS
SELECT CAST(id AS INT) id, name, upper(district) district,
       CAST(lat AS DOUBLE) lat, CAST(lon AS DOUBLE) lon, CAST(docks AS SMALLINT) docks
FROM stations_raw;

CREATE TABLE members_raw (line STRING);
LOAD DATA LOCAL INPATH "${hivevar:data}/members.json" INTO TABLE members_raw;

CREATE TABLE members (
    id      INT             COMMENT 'the member''s number',
    name    VARCHAR(20),
    domain  STRING,
    plan    STRUCT<kind:STRING, price:DECIMAL(6,2)>,
    joined  DATE
);

INSERT OVERWRITE TABLE members
SELECT j.id, initcap(j.name), lower(split(j.email, '@')[1]),
       named_struct('kind', get_json_object(j.plan, '$.kind'),
                    'price', cast(get_json_object(j.plan, '$.price') as decimal(6,2))),
       to_date(j.joined)
FROM members_raw
LATERAL VIEW json_tuple(line, 'id', 'name', 'email', 'plan', 'joined') j AS id, name, email, plan, joined;

CREATE TABLE IF NOT EXISTS trips_raw (
    trip_id BIGINT, member_id INT, from_station INT, to_station INT,
    started TIMESTAMP, secs INT, tags ARRAY<STRING>, info MAP<STRING,STRING>)
PARTITIONED BY (dt STRING)
ROW FORMAT DELIMITED
    FIELDS TERMINATED BY '\t'
    COLLECTION ITEMS TERMINATED BY '|'
    MAP KEYS TERMINATED BY ':'
    LINES TERMINATED BY '\n'
STORED AS TEXTFILE;

LOAD DATA LOCAL INPATH '${data}/trips-2024-02-28.tsv' INTO TABLE trips_raw PARTITION (dt='2024-02-28');
LOAD DATA LOCAL INPATH '${data}/trips-2024-02-29.tsv' INTO TABLE trips_raw PARTITION (dt='2024-02-29');
LOAD DATA LOCAL INPATH '${data}/trips-${hiveconf:run_date}.tsv'
    OVERWRITE INTO TABLE trips_raw PARTITION (dt='${hiveconf:run_date}');
SHOW PARTITIONS trips_raw;

CREATE TABLE dock_log (at_time STRING, level STRING, station STRING, msg STRING, url STRING)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
WITH SERDEPROPERTIES ("input.regex" = "(\\S+) \\[(\\w+)\\] station=(\\d+) msg=\"([^\"]*)\" url=(.*)");
LOAD DATA LOCAL INPATH '${data}/dock.log' INTO TABLE dock_log;

-- 2. Cleaning -----------------------------------------------------------------

CREATE TEMPORARY MACRO fare(secs INT, electric BOOLEAN)
    CAST(greatest(ceil((secs - 900) / 600.0), 0L) * IF(electric, 2.5, 1.5) AS DECIMAL(6,2));

CREATE TABLE trips (
    trip_id BIGINT, member_id INT, from_station INT, to_station INT,
    started TIMESTAMP, mins DECIMAL(6,1), cost DECIMAL(6,2), app STRING, tags ARRAY<STRING>)
PARTITIONED BY (month STRING, day INT)
STORED AS SEQUENCEFILE;
CREATE TABLE rejects (trip_id BIGINT, reason STRING);

-- The feed sends some trips twice; keep one of each.
FROM (
    SELECT t.*, ROW_NUMBER() OVER (PARTITION BY trip_id ORDER BY started) AS rn
    FROM trips_raw t
    WHERE dt BETWEEN date_sub('${hiveconf:run_date}', 2) AND '${hiveconf:run_date}'
) src
INSERT OVERWRITE TABLE trips PARTITION (month, day)
    SELECT trip_id, member_id, from_station, to_station, started,
           round(secs / 60, 1), fare(secs, array_contains(tags, 'ebike')), info['app'], sort_array(tags),
           substr(dt, 1, 7), day(started)
    WHERE rn = 1 AND secs >= ${min_seconds}
INSERT INTO TABLE rejects
    SELECT trip_id, CASE WHEN rn > 1 THEN 'duplicate' WHEN secs < 0 THEN 'never ended' ELSE 'too short' END
    WHERE rn > 1 OR secs < ${min_seconds};

SHOW PARTITIONS trips;
SELECT 'rejects', reason, count(1), min(trip_id) FROM rejects GROUP BY reason ORDER BY reason;

-- Trips that ended at a station we don't know.
SELECT 'unknown station', t.trip_id, t.to_station
FROM trips t LEFT OUTER JOIN stations s ON (t.to_station = s.id)
WHERE s.id IS NULL
ORDER BY t.trip_id;

-- 3. Reports ------------------------------------------------------------------

CREATE OR REPLACE VIEW trip_facts AS
SELECT t.*, s.name AS station, s.district, nvl(m.name, 'guest') AS rider, m.plan.kind AS plan_kind
FROM trips t
JOIN stations s ON s.id = t.from_station
LEFT JOIN members m ON m.id = t.member_id;

set hive.cli.print.header=true;
SELECT district, count(*) AS trips, count(DISTINCT member_id) riders, sum(cost) revenue,
       round(avg(mins), 2) avg_mins, max(started) latest
FROM trip_facts
GROUP BY district
HAVING count(*) > 1
ORDER BY revenue DESC, district;
set hive.cli.print.header=false;

SELECT coalesce(month, 'all') m, coalesce(app, 'all') a, count(*), sum(cost)
FROM trips GROUP BY month, app WITH ROLLUP
ORDER BY m, a;

WITH daily AS (
    SELECT to_date(started) AS d, sum(cost) AS revenue, count(*) AS n FROM trips GROUP BY to_date(started)
)
SELECT d, date_format(d, 'EEE'), n, revenue,
       sum(revenue) OVER (ORDER BY d ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS running,
       n - lag(n, 1) OVER (ORDER BY d) AS growth
FROM daily ORDER BY d;

-- The two longest rides from each district.
SELECT district, pos, rider, mins FROM (
    SELECT district, rider, mins, rank() OVER (PARTITION BY district ORDER BY mins DESC, trip_id) pos
    FROM trip_facts) ranked
WHERE pos <= 2
ORDER BY district, pos;

SELECT tag, count(*) AS uses, concat_ws(',', sort_array(collect_set(app))),
       percentile(cast(mins AS BIGINT), 0.5)
FROM trips LATERAL VIEW explode(tags) x AS tag
GROUP BY tag ORDER BY uses DESC, tag;

SELECT CASE WHEN hour(started) < 10 THEN 'morning' WHEN hour(started) < 17 THEN 'day' ELSE 'evening' END part,
       sum(if(plan_kind = 'year', 1, 0)), sum(if(plan_kind <> 'year', 1, 0)), sum(if(plan_kind IS NULL, 1, 0))
FROM trip_facts
GROUP BY CASE WHEN hour(started) < 10 THEN 'morning' WHEN hour(started) < 17 THEN 'day' ELSE 'evening' END
ORDER BY part;

SELECT m.name, m.domain, m.plan, datediff('${hiveconf:run_date}', m.joined), add_months(m.joined, 12), last_day(m.joined)
FROM members m
WHERE NOT EXISTS (SELECT 1 FROM trips t WHERE t.member_id = m.id AND t.month = '2024-03')
ORDER BY m.name;

SELECT s.name, lpad(s.docks, 3, '0'), printf('%.2f km', 111.2 * sqrt(pow(s.lat - 59.91, 2) + pow((s.lon - 10.75) / 2, 2))) km
FROM stations s LEFT SEMI JOIN dock_log l ON cast(l.station AS INT) = s.id AND l.level IN ('WARN', 'ERROR')
ORDER BY km;

SELECT regexp_replace(msg, '\\s+', '_') what, count(*), max(parse_url(url, 'QUERY', 'slot')),
       min(from_unixtime(unix_timestamp(at_time, "yyyy-MM-dd'T'HH:mm"), 'dd/MM HH:mm'))
FROM dock_log WHERE msg IS NOT NULL
GROUP BY regexp_replace(msg, '\\s+', '_')
ORDER BY what;

-- Net flow of bicycles at each station.
SELECT id, sum(delta) net FROM (
    SELECT from_station AS id, -1 AS delta FROM trips
    UNION ALL
    SELECT to_station AS id, 1 AS delta FROM trips WHERE to_station IN (SELECT id FROM stations)
) moves
GROUP BY id ORDER BY net, id LIMIT 4;

-- 4. Running totals: yesterday's, merged with today's trips ---------------------

CREATE TABLE totals (member_id INT, rides BIGINT, spent DECIMAL(10,2), updated STRING);
INSERT INTO totals VALUES (1, 10, 12.50, '2024-02-01'), (2, 3, 0, '2024-02-10'), (10, 1, 4.5, '2024-01-05');

CREATE TEMPORARY TABLE today AS
SELECT member_id, count(*) rides, sum(cost) spent FROM trips WHERE member_id IS NOT NULL GROUP BY member_id;

INSERT OVERWRITE TABLE totals
SELECT coalesce(n.member_id, o.member_id), nvl(o.rides, 0) + nvl(n.rides, 0), nvl(o.spent, 0) + nvl(n.spent, 0),
       if(n.member_id IS NULL, o.updated, '${hiveconf:run_date}')
FROM totals o FULL OUTER JOIN today n ON o.member_id = n.member_id;

ALTER TABLE totals ADD COLUMNS (note STRING COMMENT 'filled in by support');
ALTER TABLE totals CHANGE updated last_ride STRING;
ALTER TABLE totals RENAME TO member_totals;
SELECT * FROM member_totals ORDER BY member_id;
DESCRIBE member_totals;

-- 5. Export and tidy up -------------------------------------------------------

INSERT OVERWRITE LOCAL DIRECTORY '${out}/stations'
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\073'
SELECT station, count(*), sum(cost) FROM trip_facts GROUP BY station;

CREATE EXTERNAL TABLE exported (line STRING) LOCATION '${out}/stations';
SELECT TRANSFORM (line) USING 'tr a-z A-Z' AS shouted FROM exported ORDER BY shouted;

ALTER TABLE trips_raw DROP IF EXISTS PARTITION (dt < '${hiveconf:run_date}');
ANALYZE TABLE trips_raw PARTITION (dt) COMPUTE STATISTICS;
SELECT dt, count(*), max(size(tags)), min(int(info["battery"])) FROM trips_raw GROUP BY dt;
TRUNCATE TABLE rejects;
DROP TABLE stations_raw;
DROP TABLE members_raw PURGE;
DROP VIEW trip_facts;
SHOW TABLES LIKE 'm*|t*|r*';
