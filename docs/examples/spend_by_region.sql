-- What do the bank's customers spend at the shop, by region?
CREATE SCHEMA bank;
CREATE SCHEMA shop;

CREATE TABLE bank.customers (email text PRIMARY KEY, region varchar(20) NOT NULL);
CREATE TABLE shop.orders (email text, total numeric(10, 2) NOT NULL);

CREATE VIEW spend AS
SELECT c.region, count(*) AS orders, sum(o.total) AS total
FROM bank.customers c JOIN shop.orders o ON lower(o.email) = c.email
GROUP BY c.region
ORDER BY c.region;

GRANT SELECT ON spend TO bank, shop;
