"""Files in: from any supported file or folder to records."""
