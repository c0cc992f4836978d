"""The forecast behind `auto`: a small network trained on thousands of real learning curves."""
