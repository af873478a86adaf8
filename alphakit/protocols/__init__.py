"""The GTP, UCI and USI protocols, as an engine and as a controller."""
