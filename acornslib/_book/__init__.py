"""What only the book needs. Nothing here is public."""
