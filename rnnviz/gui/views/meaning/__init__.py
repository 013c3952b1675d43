"""What the state means, and what caused a prediction."""
