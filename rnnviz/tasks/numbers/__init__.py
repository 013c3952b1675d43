"""What the tasks forecast and regress share, and the parts of forecasting."""
