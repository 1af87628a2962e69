"""Tables of activations: reading them, scoring them, and finding their independent units."""
