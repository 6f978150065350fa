"""Less discriminatory alternatives to a model: the verb, and its kind of study."""
