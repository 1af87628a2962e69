"""The book's studies. Each has parameters, and a stored result for their defaults."""
