"""Device choice, the training loop and the calibration that models share."""
