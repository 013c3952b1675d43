"""The step-through's numbers, stage by stage."""
