"""Cleaning and hardening training text."""
