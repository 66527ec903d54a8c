"""Reading and writing files, text and tables safely."""
