"""Constants that are stored without their zeros."""
