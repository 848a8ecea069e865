-- How often do patients return to any hospital within 30 days of leaving ours, and at what cost?
CREATE SCHEMA hospital;
CREATE SCHEMA insurer;

CREATE TABLE hospital.stays (member_id text NOT NULL, left_on date NOT NULL, ward varchar(30), age smallint);
CREATE TABLE insurer.claims (member_id text NOT NULL, admitted_on date NOT NULL, paid numeric(12, 2));

CREATE VIEW returns AS
SELECT s.ward, s.member_id, c.paid
FROM hospital.stays s
JOIN insurer.claims c ON c.member_id = s.member_id AND c.admitted_on - s.left_on BETWEEN 1 AND 30
WHERE s.age >= 18;

CREATE VIEW by_ward AS
SELECT ward, count(DISTINCT member_id) AS patients, count(*) AS returns, round(avg(paid), 2) AS mean_paid
FROM returns
GROUP BY ward
HAVING count(DISTINCT member_id) >= 11
ORDER BY ward;

GRANT SELECT ON by_ward TO hospital, insurer;
