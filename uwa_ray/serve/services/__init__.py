"""What the replicas do. Each is a plain class, and knows neither Ray nor FastAPI."""
