"""Hugging Face's `Trainer`. PyTorch and transformers are imported only where they are used."""
