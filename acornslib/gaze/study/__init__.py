"""Analyse a study: settings in, a record out, and a paper's sentences from that record."""
