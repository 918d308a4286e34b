"""Word senses, found by clustering a transformer's vectors of each word."""
