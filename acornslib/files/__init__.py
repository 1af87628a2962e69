"""Reads and writes every file: tables, settings, corpora, downloads and the cache."""
