"""Sources of samples, in memory or in a database, from which node statistics and scores are computed."""
