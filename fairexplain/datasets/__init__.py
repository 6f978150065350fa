"""Tables about people: reading, describing and splitting them."""
