SELECT * EXCLUDE (_tv_0_tier, _tv_1_x, _tv_score0),
  s._tv_score0 AS prediction
FROM (SELECT COLUMNS(lambda c: lower(c) NOT IN (lower('prediction'))) FROM (SELECT *,
  CASE
    WHEN s._tv_0_tier IN (20, 10) THEN CASE
      WHEN s._tv_0_tier = 10 THEN -14.413461685180664e0
      ELSE -4.759614944458008e0
    END
    WHEN s._tv_0_tier IN (30, 20, 10) THEN 4.778846263885498e0
    ELSE 14.394230842590332e0
  END
  + CASE
    WHEN (s._tv_1_x > 1.999999940395355e0 OR s._tv_1_x IS NULL) THEN CASE
      WHEN (s._tv_0_tier IN (20, 10)) IS NOT TRUE THEN 1.3397279977798462e0
      WHEN s._tv_0_tier IN (40, 30, 10) THEN 0.3764106035232544e0
      ELSE 0.6926536560058594e0
    END
    WHEN s._tv_1_x <= 0.9999999701976775e0 THEN CASE
      WHEN s._tv_0_tier IN (20, 10) THEN -1.3209048509597778e0
      ELSE -0.546194851398468e0
    END
    WHEN s._tv_0_tier IN (20, 10) THEN -0.3906623125076294e0
    ELSE 0.39855149388313293e0
  END + 25.989999771118164e0 AS _tv_score0
FROM (SELECT *,
  CASE WHEN typeof(t."tier") LIKE 'VARCHAR%' AND lower(trim(CAST(t."tier" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."tier" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_0_tier,
  CASE WHEN typeof(t."x") LIKE 'VARCHAR%' AND lower(trim(CAST(t."x" AS VARCHAR))) IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '.') THEN NULL ELSE NULLIF(CAST(t."x" AS DOUBLE), CAST('NaN' AS DOUBLE)) END AS _tv_1_x
FROM "t" AS t) AS s) AS s) AS s
