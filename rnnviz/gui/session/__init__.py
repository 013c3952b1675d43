"""What the controls call and the views listen to. It holds no widgets."""
