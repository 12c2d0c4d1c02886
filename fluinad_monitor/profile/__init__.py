"""Fitting, calibrating and storing everything that scoring needs."""
