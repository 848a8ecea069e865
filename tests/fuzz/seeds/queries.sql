CREATE SCHEMA a; CREATE SCHEMA b;
CREATE TABLE a.t (id integer PRIMARY KEY, k integer, x numeric(6, 2) NOT NULL, name varchar(5), d date, r real);
CREATE TABLE b.u (k bigint, y smallint, note text, code char(3), seen timestamp, f boolean, UNIQUE (k, y));
SET duet.max_result_rows = 20;

SELECT t.id AS c1, t.x AS c2, t.name AS c3, t.d AS c4, t.r AS c5, u.code AS c6, u.seen AS c7, u.f AS c8
FROM a.t LEFT JOIN b.u USING (k)
WHERE t.x > u.y AND u.note LIKE 'a%'
ORDER BY t.d DESC, 1
LIMIT 3;

SELECT t.k + 1 AS c1, count(DISTINCT u.y) AS c2, avg(t.x) AS c3, sum(sum(u.y)) OVER (ORDER BY t.k) AS c4
FROM a.t FULL JOIN b.u ON t.k = u.k AND u.seen < t.d + interval '1' month
GROUP BY t.k
HAVING max(t.x) > (SELECT min(u.y) FROM b.u WHERE u.k = t.k)
ORDER BY c3;

SELECT t.name AS c1, t.x AS c2, (SELECT u.y FROM b.u WHERE u.k = t.id) AS c3
FROM a.t
WHERE t.k NOT IN (SELECT u.k FROM b.u WHERE u.y > t.x)
  OR EXISTS (SELECT FROM b.u WHERE u.k = t.k AND u.y < ALL (SELECT z.x FROM a.t z WHERE z.id <> t.id))
GROUP BY t.id;

WITH w (k, x, n) AS (SELECT t.k, t.x, row_number() OVER o FROM a.t WINDOW o AS (PARTITION BY t.k ORDER BY t.d DESC))
SELECT w.k, w.x FROM w WHERE w.n = 1
UNION ALL SELECT u.k, u.y FROM b.u
EXCEPT SELECT w.n, w.x FROM w
ORDER BY 2 OFFSET 1;

SELECT DISTINCT ON (s.k) s.k AS c1, s.total AS c2, p.label AS c3
FROM (SELECT u.k, sum(u.y) AS total FROM b.u GROUP BY 1) s
RIGHT JOIN (VALUES (1, 'one'), (2, NULL)) p (k, label) ON p.k = s.k AND s.total IN (SELECT t.id FROM a.t)
ORDER BY s.k, s.total DESC;
