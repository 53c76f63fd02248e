"""Files and data frames as tables of texts, with their dates and periods."""
