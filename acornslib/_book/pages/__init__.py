"""One module for each chapter, or group of chapters: its charts and its computed numbers."""
