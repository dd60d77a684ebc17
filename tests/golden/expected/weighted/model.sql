SELECT * EXCLUDE (_tv_0_income, _tv_1_color),
  CASE
    WHEN s._tv_0_income > 48400e0 THEN CASE
      WHEN s._tv_0_income > 68800e0 THEN 'leaves'
      ELSE 'leaves'
    END
    WHEN s._tv_1_color = 'red' THEN 'leaves'
    ELSE 'stays'
  END AS prediction
FROM (SELECT COLUMNS(lambda c: lower(c) NOT IN (lower('prediction'))) FROM (SELECT *,
  CASE WHEN typeof(t."income") LIKE 'VARCHAR%' AND lower(trim(CAST(t."income" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."income" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_0_income,
  (CAST(t."color" AS VARCHAR) COLLATE "binary") AS _tv_1_color
FROM "t" AS t) AS s) AS s
