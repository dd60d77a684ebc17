SELECT * EXCLUDE (_tv_0_income, _tv_1_color, _tv_2_visits, _tv_4_fee),
  CASE
    WHEN s._tv_0_income > 48400e0 THEN CASE
      WHEN s._tv_2_visits <= 0.5e0 THEN 'leaves'
      ELSE 'leaves'
    END
    WHEN s._tv_1_color = 'red' THEN CASE
      WHEN s._tv_4_fee <= 20.5e0 THEN 'stays'
      ELSE 'leaves'
    END
    WHEN s._tv_4_fee > 54e0 THEN 'leaves'
    ELSE 'stays'
  END AS prediction
FROM (SELECT COLUMNS(lambda c: lower(c) NOT IN (lower('prediction'))) FROM (SELECT *,
  CASE WHEN typeof(t."income") LIKE 'VARCHAR%' AND lower(trim(CAST(t."income" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."income" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_0_income,
  (CAST(t."color" AS VARCHAR) COLLATE "binary") AS _tv_1_color,
  CASE WHEN typeof(t."visits") LIKE 'VARCHAR%' AND lower(trim(CAST(t."visits" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."visits" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_2_visits,
  CASE WHEN typeof(t."fee") LIKE 'VARCHAR%' AND lower(trim(CAST(t."fee" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE CASE WHEN typeof(t."fee") LIKE 'VARCHAR%' THEN NULLIF(CAST(CASE WHEN replace(CAST(t."fee" AS VARCHAR), '$', '') LIKE '%,___%' THEN replace(replace(CAST(t."fee" AS VARCHAR), '$', ''), ',', '') ELSE replace(CAST(t."fee" AS VARCHAR), '$', '') END AS DOUBLE), CAST('NaN' AS DOUBLE)) ELSE NULLIF(CAST(t."fee" AS DOUBLE), CAST('NaN' AS DOUBLE)) END END AS _tv_4_fee
FROM "t" AS t) AS s) AS s
