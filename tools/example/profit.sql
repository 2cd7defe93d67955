INSERT OVERWRITE TABLE profit PARTITION (city, day)
SELECT s.product, SUM(s.units) units, SUM((s.price - c.cost) * s.units) earned, s.city, s.day
FROM sales s JOIN costs c ON (s.day = c.day AND s.product = c.product)
GROUP BY s.city, s.day, s.product;
