"""What everything else reads and writes: files, tables, typed values and the cache."""
