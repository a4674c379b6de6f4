"""What depends on the points alone: neighbours, pair distances and regression bases."""
