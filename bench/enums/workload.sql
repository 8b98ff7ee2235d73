CREATE TABLE block(id INT PRIMARY KEY, kind ENUM('air', 'stone', 'ore'), name VARCHAR, placed TIMESTAMP, wear INTERVAL HOUR);
INSERT INTO block SELECT x, MOD(x, 3) + 1, 'b' || MOD(x * 7919, 1000), DATEADD(MINUTE, x, TIMESTAMP '2020-01-01 00:00:00'), CAST(MOD(x, 24) AS INTERVAL HOUR) FROM SYSTEM_RANGE(1, 100000);
CREATE INDEX ON block(name);
SELECT kind, COUNT(*), MAX(placed + wear), SUM(wear) FROM block GROUP BY kind ORDER BY kind;
SELECT a.name, COUNT(*) FROM block a JOIN block b ON a.name = b.name AND a.id < 2000 GROUP BY a.name ORDER BY 2 DESC, 1 LIMIT 20;
