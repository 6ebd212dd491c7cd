"""Data sets, the network, severity and explanations. Nothing here knows Django."""
