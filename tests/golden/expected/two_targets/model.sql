SELECT * EXCLUDE (_tv_0_income, _tv_1_color),
  CASE
    WHEN s._tv_0_income > 51650e0 THEN 'leaves'
    WHEN s._tv_1_color = 'red' THEN 'leaves'
    ELSE 'stays'
  END AS prediction_a,
  CASE
    WHEN s._tv_0_income > 51650e0 THEN 'high'
    WHEN s._tv_1_color = 'red' THEN 'high'
    ELSE 'low'
  END AS prediction_b
FROM (SELECT COLUMNS(lambda c: lower(c) NOT IN (lower('prediction_a'), lower('prediction_b'))) FROM (SELECT *,
  CASE WHEN typeof(t."income") LIKE 'VARCHAR%' AND lower(trim(CAST(t."income" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."income" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_0_income,
  (CAST(t."color" AS VARCHAR) COLLATE "binary") AS _tv_1_color
FROM "t" AS t) AS s) AS s
