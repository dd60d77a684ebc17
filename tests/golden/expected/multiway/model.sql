SELECT * EXCLUDE (_tv_0_income, _tv_1_color),
  CASE
    WHEN s._tv_0_income > 57600e0 THEN CASE
      WHEN s._tv_1_color = 'a, b' THEN 'high'
      WHEN s._tv_1_color = 'grün' THEN 'high'
      WHEN s._tv_1_color = 'red' THEN 'high'
      ELSE 'mid'
    END
    WHEN s._tv_1_color = 'a, b' THEN 'low'
    WHEN s._tv_1_color = 'grün' THEN 'low'
    WHEN s._tv_1_color = 'red' THEN 'high'
    ELSE 'low'
  END AS prediction
FROM (SELECT COLUMNS(lambda c: lower(c) NOT IN (lower('prediction'))) FROM (SELECT *,
  CASE WHEN typeof(t."income") LIKE 'VARCHAR%' AND lower(trim(CAST(t."income" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."income" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_0_income,
  (CAST(t."color" AS VARCHAR) COLLATE "binary") AS _tv_1_color
FROM "t" AS t) AS s) AS s
