SELECT * EXCLUDE (_tv_0_num_legs, _tv_1_coat),
  CASE
    WHEN (s._tv_0_num_legs < 3e0 OR s._tv_0_num_legs IS NULL) THEN 'penguin'
    WHEN s._tv_1_coat = 'fur' THEN 'dog'
    WHEN s._tv_1_coat = 'scales' THEN 'lizard'
    ELSE 'spider'
  END AS prediction
FROM (SELECT COLUMNS(lambda c: lower(c) NOT IN (lower('prediction'))) FROM (SELECT *,
  CASE WHEN typeof(t."num_legs") LIKE 'VARCHAR%' AND lower(trim(CAST(t."num_legs" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."num_legs" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_0_num_legs,
  (CAST(t."coat" AS VARCHAR) COLLATE "binary") AS _tv_1_coat
FROM "t" AS t) AS s) AS s
