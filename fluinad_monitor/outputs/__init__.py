"""Results for people: tables, TensorBoard and the report."""
