"""Tables, whatever holds them: which column is what, and how its values are spelled."""
