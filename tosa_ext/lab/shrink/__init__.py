"""Making a failing program as small as it can be, and saving it as a lit test."""
