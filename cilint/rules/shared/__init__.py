"""Rules that read only the IR, and so serve both platforms."""
