"""The verdict, stopping, choosing and forgetting, as functions of figures alone."""
