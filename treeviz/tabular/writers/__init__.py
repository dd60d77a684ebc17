"""Writers for prediction tables. `predictions.render_prediction_table` is the entry point."""
