SELECT * EXCLUDE (_tv_0_income, _tv_1_color, _tv_4_fee),
  CASE
    WHEN s._tv_0_income > 57600e0 THEN CASE
      WHEN s._tv_0_income > 90900e0 THEN 4.704e0
      ELSE 2.2772340425531916e0
    END
    WHEN s._tv_1_color = 'red' THEN 2.084090909090909e0
    WHEN s._tv_4_fee <= 27e0 THEN -0.3324299065420564e0
    ELSE 1.011504424778761e0
  END AS prediction
FROM (SELECT COLUMNS(lambda c: lower(c) NOT IN (lower('prediction'))) FROM (SELECT *,
  CASE WHEN typeof(t."income") LIKE 'VARCHAR%' AND lower(trim(CAST(t."income" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."income" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_0_income,
  (CAST(t."color" AS VARCHAR) COLLATE "binary") AS _tv_1_color,
  CASE WHEN typeof(t."fee") LIKE 'VARCHAR%' AND lower(trim(CAST(t."fee" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE CASE WHEN typeof(t."fee") LIKE 'VARCHAR%' THEN NULLIF(CAST(CASE WHEN replace(CAST(t."fee" AS VARCHAR), '$', '') LIKE '%,___%' THEN replace(replace(CAST(t."fee" AS VARCHAR), '$', ''), ',', '') ELSE replace(CAST(t."fee" AS VARCHAR), '$', '') END AS DOUBLE), CAST('NaN' AS DOUBLE)) ELSE NULLIF(CAST(t."fee" AS DOUBLE), CAST('NaN' AS DOUBLE)) END END AS _tv_4_fee
FROM "t" AS t) AS s) AS s
